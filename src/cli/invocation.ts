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

/** What a line gives that asks for a text instead of a command. */
export interface Printed {
  kind: "help" | "version";
  text: string;
}
