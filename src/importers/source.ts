// What each kind of source gives to `import`. A reader only reads: it knows nothing of the project's state.
import { readFileSync, statSync } from "node:fs";
import type { output, ZodMiniType } from "zod/mini";
import { LIMITS } from "../kernel/limits.js";
import type { NewTodo } from "../kernel/todo/add.js";
import { type LoopxError, limitError, usageError } from "../system/errors.js";
import { shaped } from "../system/shape.js";

export interface Location {
  file: string;
  line?: number;
}

export interface Item extends Omit<NewTodo, "id" | "after" | "reviews" | "unaccepted"> {
  /** Names the item within its source, the same at every import. */
  key: string;
  /** For a source without ids, the part of the item that stays the same when the item moves and its key changes. */
  likeness?: string;
  /** The id that the todo keeps, unless another record has it. */
  id?: string;
  /** The keys of the items that it waits for. */
  after?: string[];
  at: Location;
}

export interface Reading {
  items: Item[];
  /** The objective for a project that has no goal yet. */
  title?: string;
  /** What could not be imported, in one sentence each. */
  skipped: string[];
}

export interface Source {
  name: string;
  /** Where this tool keeps its data in a project, if it does. */
  find(root: string): string | string[] | undefined;
  /** Whether a file or folder that the user named is this tool's. */
  recognises(path: string): boolean;
  read(path: string): Promise<Reading>;
}

export function where({ file, line }: Location): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function faultAt(at: Location, cause: string): LoopxError {
  return usageError(`${where(at)}: ${cause}`);
}

export function shapedAt<S extends ZodMiniType>(schema: S, value: unknown, at: Location): output<S> {
  return shaped(schema, value, (problem) => faultAt(at, problem));
}

/** A text file without its byte-order mark, with "\n" for every line end. */
export function readText(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw faultAt({ file }, stats ? "this is not a file." : "there is no such file.");
  if (stats.size > LIMITS.fileBytes)
    throw limitError(`${file} has ${stats.size} bytes; the limit is ${LIMITS.fileBytes}.`);
  const text = new TextDecoder().decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  const lineOf = (index: number): Location => ({ file, line: text.slice(0, index).split("\n").length });
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a NUL is how UTF-16 and binary files show
  const undecoded = text.search(/[\u0000\ufffd]/);
  if (undecoded >= 0) throw faultAt(lineOf(undecoded), "this is not UTF-8 text. Save the file as UTF-8.");
  const conflict = text.search(/^(<{7}|>{7})( |$)/m);
  if (conflict >= 0) throw faultAt(lineOf(conflict), "this is a merge-conflict marker. Resolve the conflict first.");
  return text;
}
