// What may follow each command, from the same data as the parser and --help.

import { type Command, type Flags, flagsOf } from "../../terminal/command.js";
import { commandsOf, type Entry } from "../entry.js";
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

function withGlobals(own: Flags = {}): Flag[] {
  return Object.entries({ ...own, ...GLOBAL_FLAGS, "--help": "show help" }).map(([usage, help]) => ({
    word: /--[\w-]+/.exec(usage)?.[0] ?? usage,
    help,
    takesValue: usage.includes("<"),
  }));
}

function leaf(command: Command): Node {
  const { name, args = {} } = command;
  const choices = /^[<[]([\w-]+(?:\|[\w-]+)+)[>\]]$/.exec(Object.values(args)[0] ?? "")?.[1]?.split("|") ?? [];
  return {
    path: `loopx ${name}`,
    words: choices.map((word) => ({ word, help: "" })),
    flags: withGlobals(flagsOf(command)),
  };
}

export async function commandTree(catalog: Entry[]): Promise<Node[]> {
  const root: Node = { path: "loopx", words: [], flags: withGlobals({ "--version": "print the version" }) };
  const nodes = [root];
  for (const entry of catalog) {
    const { word, summary } = entry;
    const commands = (await commandsOf(entry)).filter(({ hidden }) => !hidden);
    if (!commands[0]) continue;
    root.words.push({ word, help: summary ?? commands[0].summary });
    const verbs = commands.map((verb) => ({ word: verb.name.slice(word.length + 1), help: verb.summary }));
    if (summary !== undefined) nodes.push({ path: `loopx ${word}`, words: verbs, flags: withGlobals() });
    nodes.push(...commands.map(leaf));
  }
  const all: Flag = { word: "--all", help: "list every command", takesValue: false };
  nodes.push({ path: "loopx help", words: [...root.words], flags: [all] });
  root.words.push({ word: "help", help: "Show the first commands, all of them, or one command's flags" });
  return nodes;
}
