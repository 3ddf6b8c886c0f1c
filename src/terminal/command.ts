// A command is data: its words, its flags, the operation that it calls, and how its result reads as text.
import type { Session } from "../operations/core/session.js";

/** Flags and their help. A flag that ends in "…" may be repeated. */
export type Flags = Record<string, string>;

export interface CommandSpec<Input = never, Result = never> {
  /** One word, or a noun and a verb. */
  name: string;
  summary: string;
  /** The operation's input keys for the positional arguments, with their usage: `{ todoId: "[id]" }`. */
  args?: Record<string, string>;
  /** What stands before "--" is its `text`, and what follows is its `command`. */
  takesTextAndProgram?: boolean;
  flags?: Flags;
  /** Flags that work, but stay out of --help. */
  hiddenFlags?: string[];
  examples?: string[];
  /** It takes --dry-run. */
  writes?: boolean;
  /** It works, but stays out of --help. */
  hidden?: boolean;
  /** It speaks a protocol on stdout, so no result is printed after it, even under --json. */
  ownsStdout?: boolean;
  run(session: Session, input: Input): Promise<Result>;
  /** The result's strings have already been made safe for a terminal. */
  text(result: Result, context: { dryRun: boolean }): string;
  /** Prints the result in place of `text`, for output that has to be exact. Its strings are as the operation gave them. */
  print?(session: Session, result: Result): Promise<void>;
  /** How the details of a failure read, when they have the result's shape. */
  textOnFailure?: boolean;
  exitCode?(result: Result): number;
}

export type Command = CommandSpec<Record<string, unknown>, object>;

export function command<Input, Result extends object>(spec: CommandSpec<Input, Result>): Command {
  // Operations validate their own input, so what the parser gives is passed on as it is.
  return spec as unknown as Command;
}

export function flagsOf({ flags, writes }: Command): Flags {
  return { ...flags, ...(writes && { "--dry-run": "show what would happen; write and run nothing" }) };
}

/** An operation whose module loads only when it is called. Every module that loads costs start-up time. */
export function lazy<Module, Name extends keyof Module>(load: () => Promise<Module>, name: Name): Module[Name] {
  const call = async (...args: unknown[]): Promise<unknown> =>
    ((await load())[name] as (...args: unknown[]) => unknown)(...args);
  return call as Module[Name];
}

export const LIMIT_FLAG: Flags = { "--limit <n>": "how many to show; 0 for all (default 50)" };
