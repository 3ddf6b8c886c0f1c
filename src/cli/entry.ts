// An entry of the catalog: one top-level word, and the way to load its commands.
import type { Command } from "../terminal/command.js";

export interface Entry {
  word: string;
  section: "Everyday" | "Planning" | "Looking" | "Workflows" | "Setting up";
  /** For a noun with several verbs. */
  summary?: string;
  load(): Promise<{ commands: Command[] }>;
}

export async function commandsOf({ word, load }: Entry): Promise<Command[]> {
  return (await load()).commands.filter(({ name }) => name.split(" ")[0] === word);
}
