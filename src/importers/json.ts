// A JSON file whose values know their lines.
import type { Node, ParseError } from "jsonc-parser";
import { limitError } from "../system/errors.js";
import type { Location } from "./report.js";
import { faultAt, readText } from "./source.js";

export interface JsonFile {
  root: Node;
  value(node: Node): unknown;
  /** Nodes have to be given in the file's order, which keeps it linear. */
  locate(node: { offset: number }): Location;
}

const MAX_DEPTH = 100;

/** An object's names and values, in the file's order. A repeated name stands each time. */
export function membersOf(node: Node): [string, Node][] {
  if (node.type !== "object") return [];
  return (node.children ?? []).map(({ children = [] }) => [String(children[0]?.value), children[1] as Node]);
}

/** The entries of each list that an object has under this name, or undefined if it has none. */
export function listIn(node: Node, name: string): Node[] | undefined {
  const lists = membersOf(node).filter(([key, value]) => key === name && value.type === "array");
  return lists.length > 0 ? lists.flatMap(([, list]) => list.children ?? []) : undefined;
}

export async function readJson(file: string): Promise<JsonFile> {
  const { parseTree, getNodeValue, printParseErrorCode, visit } = await import("jsonc-parser");
  const text = readText(file);
  let [line, end, depth] = [1, text.indexOf("\n"), 0];
  const locate = ({ offset }: { offset: number }): Location => {
    for (; end >= 0 && end < offset; end = text.indexOf("\n", end + 1)) line++;
    return { file, line };
  };
  // The parser recurses, so the depth is checked before it could overflow the stack.
  const enter = (): void => {
    if (++depth > MAX_DEPTH) throw limitError(`${file}: this is nested too deeply; the limit is ${MAX_DEPTH} levels.`);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) throw faultAt(locate(error), `this is not valid JSON (${printParseErrorCode(error.error)}).`);
  return { root: root as Node, value: getNodeValue, locate };
}
