// What the agent may do in this turn, and what earlier turns were denied.

import type { Sandbox } from "../../kernel/model.js";
import { brief, listed } from "../../kernel/words.js";
import { type Line, section } from "./fit.js";
import type { Memory } from "./memory.js";

export interface Confinement {
  allowed?: string[];
  heldToList?: boolean;
  sandbox?: Sandbox;
}

const SHOWN = { commands: 12, commandChars: 40, denials: 3, denialChars: 90 };

function inSandbox({ goal }: Memory): Line {
  const more = [...(goal.granted?.write ?? []), ...(goal.sandbox?.write ?? [])];
  const also = more.length > 0 ? `, apart from ${brief(listed(more, 3), 150)}` : "";
  return section("Sandbox", [
    `Any command may run. Only the workspace and $TMPDIR are writable${also}. "Read-only file system" is the sandbox: do not work round it. If a refused write is needed, write back blocked and name the path.`,
    "Credentials are absent, and `git commit` works only in loopx's own worktree. Act on the outside world through `loopx effect run`, which a person approves.",
  ]);
}

function onList({ goal }: Memory, allowed: string[]): Line {
  const all = [...new Set([...(goal.granted?.allow ?? []), ...allowed])];
  if (all.includes("*")) return undefined;
  const shown = all.map((value) => `\`${brief(value, SHOWN.commandChars)}\``);
  return section("Allowed", [
    `You may read and edit the workspace, and run \`loopx\`, the goal's and its todos' checks, and ${listed(shown, SHOWN.commands)}. Expect any other command to be denied.`,
  ]);
}

function denied({ todo: { denials = [] } }: Memory): Line {
  if (denials.length === 0) return undefined;
  const shown = denials.slice(0, SHOWN.denials);
  return section("Denied in earlier turns", [
    ...shown.map(({ what, why }) => `- ${brief(what, SHOWN.denialChars)}${why ? `: ${why}` : ""}`),
    "Do without these if you can, and do not disguise them. If one is needed, write back blocked and say why, and a person is asked to allow it.",
  ]);
}

export function permissions(memory: Memory, { allowed, heldToList, sandbox }: Confinement): Line[] {
  return [sandbox ? inSandbox(memory) : heldToList && allowed && onList(memory, allowed), denied(memory)];
}
