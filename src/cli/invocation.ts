import type { Command } from "../terminal/command.js";
import { CATALOG } from "./catalog.js";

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

/** The command to run, or the help or version text that was asked for. */
export async function invocationOf(argv: readonly string[]): Promise<Invocation | string> {
  // What scripts and hooks poll is a command's name and nothing more, which needs no parser.
  const words = argv.filter((arg) => arg !== "--json");
  const { commands = [] } = (await CATALOG.find(({ word }) => word === words[0])?.load()) ?? {};
  const command = commands.find(({ name, args }) => name === words.join(" ") && !args);
  if (command) return { command, input: {}, globals: { json: words.length < argv.length }, dryRun: false };
  return (await import("./program.js")).parseArguments(argv);
}
