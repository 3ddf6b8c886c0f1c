// Holds what commands answered and what processes did against the journal and the files. It uses none of the kernel's
// rules, and reads checkpoints with git alone.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Commit } from "../../../src/store/store.js";
import { linesOf } from "../storm.js";
import { type Desk, WRITTEN } from "./desk.js";
import { WORLD } from "./effects.js";

export type Claims = Desk["acknowledged"] & { effects: string[] };

export interface WorkspaceVerdict {
  /** Every list is empty after a sound run. */
  faults: Record<"lost" | "doubled" | "ranTwice" | "neverRan" | "lostLines", string[]>;
  lines: number;
  /** Lines that are in no file any more, but in a checkpoint. */
  linesKept: number;
}

const repeated = (items: string[]): string[] => items.filter((item, at) => items.indexOf(item) < at);

/** A name for each todo, finished turn, undo and applied effect that the journal records. */
function recordedIn(commits: Commit[]): Record<keyof Claims, string[]> {
  const events = commits.flatMap((commit) => commit.events);
  const of = (type: string, name: (event: (typeof events)[number]) => string | undefined): string[] =>
    events.flatMap((event) => (event.type === type ? (name(event) ?? []) : []));
  return {
    todos: of("todo_added", ({ text }) => text),
    turns: of("turn_settled", ({ turn }) => turn),
    undos: of("work_undone", ({ text }) => text?.split(",")[0]),
    effects: of("effect_applied", ({ effect }) => effect),
  };
}

/** The lines in the trees that `diff` and `undo` work from: those before and after each turn and each undo. */
function linesInCheckpoints(project: string, commits: Commit[]): Set<string> {
  const named = JSON.stringify(commits).matchAll(/"(?:checkpoint|endCheckpoint|from|to)":"([0-9a-f]{40})"/g);
  const lines = new Set<string>();
  // One at a time, so that a tree that is gone hides no other.
  for (const tree of new Set([...named].map((match) => match[1] as string))) {
    const { stdout } = spawnSync("git", ["--git-dir", join(project, ".loopx/checkpoints"), "grep", "-h", "", tree], {
      env: { PATH: process.env.PATH },
      encoding: "utf8",
    });
    for (const line of stdout.split("\n")) lines.add(line);
  }
  return lines;
}

export function judgeWorkspace(scratch: string, commits: Commit[], claims: Claims): WorkspaceVerdict {
  const project = join(scratch, "project");
  const linesIn = (file: string): string[] => readFileSync(file, "utf8").split("\n").filter(Boolean);
  const recorded = recordedIn(commits);
  const kinds = Object.keys(recorded) as (keyof Claims)[];
  const ran = linesIn(join(scratch, WORLD));
  const written = linesOf(join(scratch, WRITTEN)).map((entry): string => JSON.parse(entry).line);
  const files = readdirSync(project).filter((name) => name.endsWith(".txt"));
  const present = new Set(files.flatMap((name) => linesIn(join(project, name))));
  const gone = written.filter((line) => !present.has(line));
  const kept = linesInCheckpoints(project, commits);
  const lostLines = gone.filter((line) => !kept.has(line));
  return {
    faults: {
      lost: kinds.flatMap((kind) => claims[kind].filter((name) => !recorded[kind].includes(name))),
      doubled: kinds.flatMap((kind) => repeated(recorded[kind])),
      ranTwice: repeated(ran),
      neverRan: claims.effects.filter((key) => !ran.includes(key)),
      lostLines,
    },
    lines: written.length,
    linesKept: gone.length - lostLines.length,
  };
}
