// Adding and removing one member of a JSON container. jsonc-parser's own `modify` reformats the
// neighbouring lines, so its changes could not be undone byte for byte.
import type { Node } from "jsonc-parser";
import { lineEndOf } from "./part.js";

const endOf = (node: Node): number => node.offset + node.length;

/** Where the comma after this position is, past any space and comments. */
function commaAfter(text: string, position: number): number | undefined {
  const gap = /(?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
  gap.lastIndex = position;
  gap.test(text);
  return text[gap.lastIndex] === "," ? gap.lastIndex : undefined;
}

function indentAt(text: string, position: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", position) + 1, position))?.[0] ?? "";
}

/** Puts a value last in an array, or under a key in an object, in the style of its neighbours. */
export function append(text: string, container: Node, key: string | undefined, value: unknown): string {
  const last = container.children?.at(-1);
  const close = endOf(container) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const eol = lineEndOf(text);
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const isMultiline = text.slice(container.offset, close).includes("\n");
  const inline = last !== undefined && !isMultiline;
  const outer = indentAt(text, container.offset);
  const newline = eol + (last ? indentAt(text, last.offset) : outer + unit);
  const label = key === undefined ? "" : `${JSON.stringify(key)}:`;
  const member = inline
    ? label + JSON.stringify(value)
    : `${newline}${label && `${label} `}${JSON.stringify(value, null, unit).replaceAll("\n", newline)}`;
  if (!last) return text.slice(0, at) + member + (isMultiline ? text.slice(at) : eol + outer + text.slice(close));
  if (commaAfter(text, endOf(last)) !== undefined) return `${text.slice(0, at)}${member},${text.slice(at)}`;
  return `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}${member}${text.slice(at)}`;
}

/** Takes a value out of its container, with its key and one comma. */
export function cut(text: string, value: Node): string {
  const member = value.parent?.type === "property" ? value.parent : value;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const from = text.slice(0, member.offset).trimEnd().length;
  const after = commaAfter(text, endOf(member));
  // A line comment above has to keep its line end when something else follows on the member's line.
  const endsComment = /\/\/[^"\n]*$/.test(text.slice(text.lastIndexOf("\n", from - 1) + 1, from));
  const rest =
    after === undefined ? text.slice(endOf(member)) : text.slice(endOf(member), after) + text.slice(after + 1);
  const tail = endsComment && !/^[ \t]*\r?\n/.test(rest) ? lineEndOf(text) + rest : rest;
  const before = after === undefined && previous ? commaAfter(text, endOf(previous)) : undefined;
  return (before === undefined ? text.slice(0, from) : text.slice(0, before) + text.slice(before + 1, from)) + tail;
}

export const sourceOf = (text: string, node: Node): string => text.slice(node.offset, endOf(node));

export const replace = (text: string, node: Node, source: string): string =>
  text.slice(0, node.offset) + source + text.slice(endOf(node));
