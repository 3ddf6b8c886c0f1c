import type { Node, ParseError } from "jsonc-parser";
import { append, cut, replace, sourceOf } from "./json-edit.js";
import { lineEndOf, type Part, type Text, unusable } from "./part.js";

type Path = (string | number)[];

/** A value to set at the key path `at` unless one is there. With `command`, it is a hook to add to the list at `at`. */
export interface Entry {
  at: string[];
  value: unknown;
  command?: string;
  /** The host needs this entry for any hook, so uninstall keeps it if the user has since added hooks of their own. */
  shared?: boolean;
}

interface Reader {
  nodeAt(text: string, at: Path): Node | undefined;
  /** Where the entry is. A hook is known by its command, so a user's change of its timeout stands. */
  find(text: string, entry: Entry): Path | undefined;
}

async function readerFor(path: string): Promise<Reader> {
  const { parseTree, findNodeAtLocation, getNodePath, printParseErrorCode } = await import("jsonc-parser");
  const nodeAt = (text: string, at: Path): Node | undefined => {
    const errors: ParseError[] = [];
    const root = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error) {
      const line = text.slice(0, error.offset).split("\n").length;
      throw unusable(path, `is not valid JSON (line ${line}: ${printParseErrorCode(error.error)})`);
    }
    // The host reads the last of two equal keys, and the parser finds the first.
    at.forEach((key, depth) => {
      const parent = root && findNodeAtLocation(root, at.slice(0, depth));
      if (parent?.type === "object" && (parent.children ?? []).filter((p) => p.children?.[0]?.value === key).length > 1)
        throw unusable(path, `has the key "${key}" twice`);
    });
    return root && findNodeAtLocation(root, at);
  };
  const find = (text: string, { at, command }: Entry): Path | undefined => {
    const node = nodeAt(text, at);
    if (!node || command === undefined) return node && at;
    const hook = (node.children ?? [])
      .flatMap((item) => findNodeAtLocation(item, ["hooks"])?.children ?? [item])
      .find((item) => String(findNodeAtLocation(item, ["command"])?.value).includes(command));
    return hook && getNodePath(hook);
  };
  return { nodeAt, find };
}

function addEntry(path: string, { nodeAt }: Reader, text: string, { at, value, command }: Entry): string {
  const depth = at.findLastIndex((_, index) => nodeAt(text, at.slice(0, index + 1))) + 1;
  const container = nodeAt(text, at.slice(0, depth)) as Node;
  const [key, ...inner] = at.slice(depth);
  if (container.type !== (key === undefined ? "array" : "object")) {
    const where = depth === 0 ? "its top level" : `"${at.slice(0, depth).join(".")}"`;
    throw unusable(path, `needs ${key === undefined ? "a list" : "an object"} at ${where}`);
  }
  const leaf = command !== undefined && key !== undefined ? [value] : value;
  return append(
    text,
    container,
    key,
    inner.reduceRight((nested, name) => ({ [name]: nested }), leaf),
  );
}

/** Removes a value, then each container that this empties and that the user did not have. */
function removeAt(reader: Reader, text: string, at: Path, original: string): string {
  const rest = cut(text, reader.nodeAt(text, at) as Node);
  const up = at.slice(0, -1);
  const container = reader.nodeAt(rest, up) as Node;
  if (!/^.\s*.$/.test(sourceOf(rest, container))) return rest;
  // An emptied list of hooks takes its group, matcher and all.
  if (typeof up.at(-2) === "number") return removeAt(reader, rest, up.slice(0, -1), original);
  const was = reader.nodeAt(original, up);
  if (!was) return removeAt(reader, rest, up, original);
  return was.children?.length === 0 ? replace(rest, container, sourceOf(original, was)) : rest;
}

const isBlank = (text: Text): boolean => !text?.trim();

export function jsonPart(path: string, entries: Entry[]): Part {
  return {
    path,
    kind: "settings",
    signs: entries.flatMap(({ at, command, shared }) => (shared ? [] : (command ?? `"${at.at(-1)}"`))),
    async add(given) {
      const reader = await readerFor(path);
      return entries.reduce(
        (text, entry) => (reader.find(text, entry) ? text : addEntry(path, reader, text, entry)),
        isBlank(given) ? `{}${lineEndOf(given)}` : (given as string),
      );
    },
    async remove(given, original) {
      if (isBlank(given)) return given;
      const reader = await readerFor(path);
      const before = isBlank(original) ? "{}" : (original as string);
      const rest = entries.reduceRight((text, entry) => {
        const at = reader.find(text, entry);
        const isNeeded = entry.shared && reader.nodeAt(text, ["hooks"]) && !reader.nodeAt(before, ["hooks"]);
        return !at || isNeeded || reader.find(before, entry) ? text : removeAt(reader, text, at, before);
      }, given);
      return rest !== given && isBlank(original) && rest.trim() === "{}" ? original : rest;
    },
  };
}
