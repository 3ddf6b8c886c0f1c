// What may follow each command, from the same data as the parser and --help.
import { CATALOG } from "../catalog.js";
import type { Command, Flags } from "../command.js";
import { GLOBAL_FLAGS } from "../words.js";

export interface Word {
  word: string;
  help: string;
}

export interface Flag extends Word {
  takesValue: boolean;
}

export interface Node {
  /** "loopx", "loopx todo" or "loopx todo add". */
  path: string;
  words: Word[];
  flags: Flag[];
}

function flagsOf(own: Flags = {}): Flag[] {
  return Object.entries({ ...own, ...GLOBAL_FLAGS, "--help": "show help" }).map(([usage, help]) => ({
    word: /--[\w-]+/.exec(usage)?.[0] ?? usage,
    help,
    takesValue: usage.includes("<"),
  }));
}

function leaf({ name, args = {}, flags, writes }: Command): Node {
  const choices = /^[<[]([\w-]+(?:\|[\w-]+)+)[>\]]$/.exec(Object.values(args)[0] ?? "")?.[1]?.split("|") ?? [];
  return {
    path: `loopx ${name}`,
    words: choices.map((word) => ({ word, help: "" })),
    flags: flagsOf({ ...flags, ...(writes && { "--dry-run": "write and run nothing" }) }),
  };
}

export async function commandTree(): Promise<Node[]> {
  const root: Node = { path: "loopx", words: [], flags: flagsOf({ "--version": "print the version" }) };
  const nodes = [root];
  for (const { word, summary, load } of CATALOG) {
    const commands = (await load()).commands.filter(({ name, hidden }) => !hidden && name.split(" ")[0] === word);
    if (!commands[0]) continue;
    root.words.push({ word, help: summary ?? commands[0].summary });
    const verbs = commands.map((verb) => ({ word: verb.name.slice(word.length + 1), help: verb.summary }));
    if (summary !== undefined) nodes.push({ path: `loopx ${word}`, words: verbs, flags: flagsOf() });
    nodes.push(...commands.map(leaf));
  }
  return nodes;
}
