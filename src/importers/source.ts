// What each kind of source gives to `import`. A reader only reads: it knows nothing of the project's state.
import { existsSync, readFileSync, statSync } from "node:fs";
import type { output, ZodMiniType } from "zod/mini";
import { LIMITS } from "../kernel/limits.js";
import type { NewTodo } from "../kernel/todo/add.js";
import { type LoopxError, limitError, usageError } from "../system/errors.js";
import { shaped } from "../system/shape.js";
import { type Location, type Report, where } from "./report.js";

export type { Location };

export interface Item extends Omit<NewTodo, "id" | "after" | "reviews" | "unaccepted"> {
  /** Names the item, and no other, within its source. It is the same at every import. */
  key: string;
  /** For a source without ids, the part of the item that stays the same when the item moves and its key changes. */
  likeness?: string;
  /** The id that the todo keeps, unless another record has it. */
  id?: string;
  /** The keys of the items that it waits for, all of which exist. */
  after?: string[];
  at: Location;
}

export interface Reading {
  items: Item[];
  /** The objective for a project that has no goal yet. */
  title?: string;
  /** Names the source, the same at every import. Without it, the tool's name does: its ids hold wherever they are saved. */
  origin?: string;
}

export interface Context {
  report: Report;
  workspace: string;
}

export interface Source {
  name: string;
  /** The general source whose files these also are. A result names that one, which is what programs look for. */
  dialectOf?: string;
  /** Where this tool keeps its data in a project, if it does. */
  find(root: string): string | string[] | undefined;
  /** Whether a file or folder that the user named is this tool's. */
  recognises(path: string): boolean;
  read(path: string, context: Context): Promise<Reading>;
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** "bd-a3.1" has the prefix "bd-". */
export function splitId(id: string): { prefix: string; rest: string } {
  const end = id.lastIndexOf("-") + 1;
  return { prefix: id.slice(0, end), rest: id.slice(end) };
}

export function faultAt(at: Location, cause: string): LoopxError {
  return usageError(`${where(at)}: ${cause}`);
}

export function shapedAt<S extends ZodMiniType>(schema: S, value: unknown, at: Location): output<S> {
  return shaped(schema, value, (problem) => faultAt(at, problem));
}

function decoded(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw faultAt({ file }, "this is not UTF-8 text. Save the file as UTF-8.");
  }
}

/** A text file without its byte-order mark, with "\n" for every line end. */
export function readText(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw faultAt({ file }, stats ? "this is not a file." : "there is no such file.");
  if (stats.size > LIMITS.fileBytes)
    throw limitError(`${file} has ${stats.size} bytes; the limit is ${LIMITS.fileBytes}.`);
  const text = decoded(readFileSync(file), file).replace(/\r\n?/g, "\n");
  const conflict = text.search(/^(<{7}|>{7})( |$)/m);
  if (conflict < 0) return text;
  const line = text.slice(0, conflict).split("\n").length;
  throw faultAt({ file, line }, "this is a merge-conflict marker. Resolve the conflict first.");
}
