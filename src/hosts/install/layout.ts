// A layout is the set of files that `loopx install` gives a host. The parts that several layouts share are here too.
import { DESCRIPTION } from "./instructions.js";
import { type Entry, jsonPart } from "./json-part.js";
import type { Part } from "./part.js";

export interface Layout {
  /** The first part is a file that loopx alone writes. Its presence shows that the host is installed. */
  parts: [Part, ...Part[]];
  /** What the user does next. */
  steps: string[];
}

/**
 * A hook's command, which succeeds even where loopx is missing. A team shares it, so both sh and PowerShell 5.1 read it,
 * and the latter has no "||". Keep it stable between releases, because Codex asks its user for a new review whenever a
 * hook changes.
 */
export function hook(event: "start" | "stop"): { command: string; timeout: number } {
  return { command: `loopx hook ${event}; exit 0`, timeout: 15 };
}

/** Both hooks, in the shape that Claude Code and Codex share. With no matcher, SessionStart also fires after compaction. */
export function groupedHooks(path: string): Part {
  const entry = (name: string, event: "start" | "stop"): Entry => ({
    at: ["hooks", name],
    command: `loopx hook ${event}`,
    value: { hooks: [{ type: "command", ...hook(event) }] },
  });
  return jsonPart(path, [entry("SessionStart", "start"), entry("Stop", "stop")]);
}

export const jsonServer = (path: string, more: object = {}): Part =>
  jsonPart(path, [{ at: ["mcpServers", "loopx"], value: { command: "loopx", args: ["mcp"], ...more } }]);

export const SKILL_HEAD = ["name: loopx", `description: ${DESCRIPTION}`];
