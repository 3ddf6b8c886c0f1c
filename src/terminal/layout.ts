import { roughly } from "../kernel/words.js";
import type { LoopxError } from "../system/errors.js";
import { inert } from "../system/text.js";
import { style } from "./style.js";

type Line = string | false | null | undefined | 0;

/** A copy of a result whose strings cannot steer a terminal. */
export function inertData<T>(value: T): T {
  if (typeof value === "string") return inert(value) as T;
  if (Array.isArray(value)) return value.map(inertData) as T;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inertData(item)])) as T;
}

export function lines(...items: (Line | Line[])[]): string {
  return items.flat().filter(Boolean).join("\n");
}

export function paragraphs(...items: Line[]): string {
  return items.filter(Boolean).join("\n\n");
}

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

export function section(title: string, ...items: (Line | Line[])[]): string {
  const body = lines(...items);
  return body && `${style.bold(title)}\n${indent(body)}`;
}

/** Labels and values in two columns. Empty values are left out. */
export function fields(values: Record<string, Line | string[]>): string {
  const rows = Object.entries(values).flatMap(([label, value]) => {
    const text = Array.isArray(value) ? value.join(", ") : value;
    return text ? [[label, text] as const] : [];
  });
  const width = Math.max(...rows.map(([label]) => label.length)) + 2;
  return lines(
    rows.map(([label, text]) => style.dim(label.padEnd(width)) + text.replaceAll("\n", `\n${" ".repeat(width)}`)),
  );
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: colours take no width
export const widthOf = (cell: string): number => cell.replace(/\u001b\[\d+m/g, "").length;

/** Rows in aligned columns. The last cell of a row is left ragged. */
export function table(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, widthOf(cell));
  const pad = (cell: string, i: number): string =>
    widths[i] ? cell + " ".repeat((widths[i] as number) + 2 - widthOf(cell)) : "";
  return lines(rows.map((row) => row.slice(0, -1).map(pad).join("") + row.at(-1)).map((line) => line.trimEnd()));
}

export function next(command: Line): Line {
  return command && `${style.dim("Next:")} ${style.cyan(command)}`;
}

export function more(remaining: number, how = "--limit 0 shows all"): Line {
  return remaining > 0 && style.dim(`… and ${remaining} more (${how})`);
}

/** "in 25m" or "3h ago". */
export function relative(time: string, now = Date.now()): string {
  const ms = Date.parse(time) - now;
  return ms >= 0 ? `in ${roughly(ms)}` : `${roughly(-ms, Math.floor)} ago`;
}

/** A moment in the reader's own time zone, without `Intl`, which costs 18 ms to load. */
export function localTime(time: string): string {
  const at = new Date(time);
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export function renderError({ code, message, hint }: Pick<LoopxError, "code" | "message" | "hint">): string {
  return lines(`${style.red(`${code}:`)} ${inert(message)}`, next(hint && inert(hint)));
}
