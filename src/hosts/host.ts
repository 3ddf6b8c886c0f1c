// What loopx has to know about an agent's command-line client: how to start it, and how to read it.
export const HOST_NAMES = ["claude", "codex", "cursor"] as const;
export type HostName = (typeof HOST_NAMES)[number];

export interface Launch {
  prompt: string;
  model?: string;
  /** Patterns of the commands that the agent may run. */
  commands: string[];
  /** The host's own tools that the user allowed. */
  tools: string[];
  stateDir: string;
  /** What is left of the goal's cost limits. */
  budgetUsd?: number;
  /** The user's own arguments, passed on as they are. */
  args: readonly string[];
}

export interface Denial {
  what: string;
  /** What would allow it, as the end of a sentence. */
  remedy: string;
}

export interface Verdict {
  outcome: "succeeded" | "failed" | "rate_limited" | "unavailable";
  message?: string;
}

/** What a stream has told so far. The figures are totals for the run. */
export interface Reading {
  tokens?: number;
  costUsd?: number;
  resetAt?: number;
  verdict?: Verdict;
  denials: Denial[];
}

/** Takes one event into the reading, and gives the lines that say what the agent did. */
export type Reader = (event: never, reading: Reading) => string[];

export interface Host {
  title: string;
  program: string;
  reportsCost: boolean;
  /** How a person gives it credentials. */
  signIn: string;
  /** Whether an `--allow` value names one of its tools, and not a command. */
  isTool(allowance: string): boolean;
  start(launch: Launch): { args: string[]; input?: string };
  reader(launch: Launch): Reader;
}

/** Adds up the figures that a host gave. Nothing, if it gave none. */
export function total(...figures: unknown[]): number | undefined {
  const given = figures.filter((figure): figure is number => Number.isFinite(figure) && (figure as number) >= 0);
  return given.length > 0 ? given.reduce((sum, figure) => sum + figure) : undefined;
}

/** For hosts whose failures have a message and no code. */
export function verdictOfMessage(message: string): Verdict {
  if (
    /\b401\b|unauthorized|not logged in|authentication required|missing environment variable|quota exceeded/i.test(
      message,
    )
  )
    return { outcome: "unavailable", message };
  const passes = /\b429\b|usage limit|rate.?limit|high demand|overloaded|at capacity/i.test(message);
  return { outcome: passes ? "rate_limited" : "failed", message };
}
