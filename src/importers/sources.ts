// The sources that `import` knows, and which of them a path or a project holds.
import { existsSync, realpathSync, statSync } from "node:fs";
import { relative } from "node:path";
import { usageError } from "../system/errors.js";
import { backlog } from "./backlog.js";
import { beads } from "./beads.js";
import { markdown } from "./markdown.js";
import { python } from "./python/import.js";
import { ralph } from "./ralph.js";
import type { Source } from "./source.js";
import { kiro, specKit } from "./spec-lists.js";
import { taskMaster } from "./task-master.js";

/** The Python LoopX has no `read`: it brings goals and gates too, so it has an import of its own. */
type Known = Source | typeof python;

/** The general readers of JSON and Markdown come after the tools that keep such files. */
const SOURCES: Known[] = [python, beads, ralph, taskMaster, backlog, kiro, specKit, markdown];
/** These plan one feature. They are taken unasked only where the project has no backlog of its own. */
const FEATURE_PLANS: Known[] = [ralph, kiro, specKit];

const KINDS = "a Markdown checklist, a prd.json, or a Python LoopX, beads, Task Master or Backlog.md project";

interface Found {
  source: Known;
  path: string;
  /** What else could be imported from the same folder. */
  others?: string[];
}

export function findIn(folder: string, cwd: string): Found {
  const all = SOURCES.flatMap((source) => [source.find(folder) ?? []].flat().map((path) => ({ source, path })));
  const backlogs = all.filter(({ source }) => !FEATURE_PLANS.includes(source));
  const found = backlogs.length > 0 ? backlogs : all;
  const [first, second] = found;
  if (!first) throw usageError(`There is nothing to import in ${folder}. Name ${KINDS}.`, "loopx import PATH");
  if (second) {
    const choices = found.map(({ source, path }) => `${relative(cwd, path) || "."} (${source.name})`);
    throw usageError(`Which should be imported: ${choices.join(" or ")}? Name its path.`, "loopx import PATH");
  }
  // A file is read in the same way whether it was found or named.
  const source = first.source === markdown ? sourceAt(first.path, cwd).source : first.source;
  return { source, path: first.path, others: all.filter((each) => each !== first).map(({ path }) => path) };
}

export function sourceAt(named: string, cwd: string): Found {
  if (!existsSync(named)) throw usageError(`${named}: there is no such file or folder.`);
  const path = realpathSync(named);
  const source = SOURCES.find((candidate) => candidate.recognises(path));
  if (source) return { source, path };
  if (statSync(path).isDirectory()) return findIn(path, cwd);
  throw usageError(`${named}: this is not ${KINDS}.`);
}
