// One command of the Python LoopX, as data.
import type { Session } from "../../operations/core/session.js";

/** Parsed flags. Only those that a translation declares as lists or switches are anything but text. */
export type Input = Record<string, string | undefined>;

export interface Call<Result> {
  session: Session;
  input: Input;
  /** Runs our command of the same name with our flags from the line, and these. */
  native(more?: object): Promise<Result>;
}

export interface Translation<Result = never> {
  name: string;
  /** The flags that it reads, beside those of our command of the same name. */
  flags?: string[];
  /** Flags that are accepted and have no effect. */
  idle?: string[];
  /** It only previews unless --execute is given. */
  previews?: boolean;
  run?(call: Call<Result>): Promise<object>;
  /** What `--format json` adds to the result. */
  fields?(result: Result, session: Session): object | Promise<object>;
  /** It is read as lines of fields, since its result need not have the shape of our command's. */
  ownShape?: boolean;
}

export function translation<Result>(spec: Translation<Result>): Translation {
  return spec as unknown as Translation;
}

/** Flags that each take a value, from their names. */
export function valued(names: string): string[] {
  return names.split(" ").map((name) => `--${name} <value>`);
}

export function listOf(value: string | string[] | undefined): string[] {
  return [value ?? []].flat();
}
