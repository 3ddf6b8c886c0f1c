import type { Command } from "../terminal/command.js";

export interface Globals {
  json?: boolean;
  project?: string;
  goalId?: string;
  agentId?: string;
  turn?: string;
  availableCapability?: string[];
}

export interface Invocation {
  command: Command;
  input: Record<string, unknown>;
  globals: Globals;
  dryRun: boolean;
}

/** The result of a command line that asks for the help or the version, and so runs no command. */
export interface Printed {
  kind: "help" | "version";
  text: string;
}
