// How the runner starts a host's command-line client for one turn, and reads what the client prints.
import type { Readable } from "node:stream";
import { flagsOf } from "../kernel/messages.js";
import type { Denial } from "../kernel/model.js";
import type { Environment } from "../system/caller.js";
import { refusedWrites } from "../system/failure/refused-write.js";

/** What the runner asks of a client for one turn. */
export interface Launch {
  prompt: string;
  model?: string;
  /** Patterns of the commands that the agent may run. */
  commands: string[];
  /** The host's own tools that the user allowed. */
  tools: string[];
  workspace: string;
  stateDir: string;
  /** The paths in the workspace from which some host runs programs unasked. */
  hostSettings?: string[];
  /** What is left of the goal's cost limits. */
  budgetUsd?: number;
  /** The user's own arguments, passed on as they are. */
  args: readonly string[];
  /** The client runs inside loopx's sandbox. */
  sandboxed?: boolean;
  /** The client's environment. Once it has started in the sandbox, that names a stand-in for its home. */
  env?: Environment;
}

export type { Denial };

/** A denial that these values of `--allow` would lift. */
export function liftedBy(what: string, allow: string[]): Denial {
  return { what, remedy: flagsOf({ allow }), allow };
}

/**
 * `failed` is the agent's own failure, and `outage` the provider's. `unavailable` needs a person, as no credit and a lost
 * sign-in do. `unknown` is an error that fits none of these.
 */
export interface Verdict {
  outcome: "succeeded" | "failed" | "rate_limited" | "outage" | "unavailable" | "unknown";
  message?: string;
  /** What a person has to supply to a host that is `unavailable`. */
  lacks?: "credit" | "sign-in" | "setting";
  /** The run ended in good order, but before the agent was done. */
  unfinished?: boolean;
}

/** What the client's output has reported so far. The figures are totals for the run. */
export interface Reading {
  tokens?: number;
  costUsd?: number;
  resetAt?: number;
  verdict?: Verdict;
  /** The agent itself has said or done something. A client's own notices do not count. */
  acted?: boolean;
  denials: Denial[];
  /** The paths that loopx's sandbox kept the agent from writing. */
  refusedWrites?: string[];
}

/** Takes what one of the agent's commands or tools printed. */
export function readOutput({ sandboxed }: Launch, reading: Reading, output: string): void {
  if (sandboxed) reading.refusedWrites = [...(reading.refusedWrites ?? []), ...refusedWrites(output)];
}

/** Updates the reading with one event of the client's output, and returns lines that say what the agent did. */
export type Reader = (event: never, reading: Reading) => string[];

export interface Client {
  /** The arguments of the host's program, and the text for its standard input. */
  start(launch: Launch): { args: string[]; input?: string };
  reader(launch: Launch): Reader;
}

/** What the runner gives a `Speaker`. */
export interface Line {
  /** Adds text to the live view. */
  show(text: string): void;
  /** Says that the reading has changed. */
  changed(): void;
}

export interface Dialogue {
  /** The program's arguments, its standard input, and further variables. */
  start: { args: string[]; input?: string | Readable; env?: Environment };
  /** Takes one event of the program's output. Throws if it is none of a known shape. */
  hear(event: never): void;
  /** Asks the agent to stop, and says whether there is an answer to wait for. */
  cancel(): boolean;
  /** Call it once the program has ended. After it, the reading is final. */
  end(): Promise<void>;
}

/** A client whose program has to be answered while it works. */
export interface Speaker {
  talk(launch: Launch, reading: Reading, line: Line): Promise<Dialogue>;
}

/** Adds up the figures that a host gave. Nothing, if it gave none. */
export function total(...figures: unknown[]): number | undefined {
  const given = figures.filter((figure): figure is number => Number.isFinite(figure) && (figure as number) >= 0);
  return given.length > 0 ? given.reduce((sum, figure) => sum + figure) : undefined;
}
