// Which files a check covers, as absolute paths.
import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { callersTurn } from "../../kernel/lookup.js";
import { Refusal } from "../../kernel/refusal.js";
import type { Board } from "../../kernel/todo/board.js";
import { unlessMissing, usageError } from "../../system/errors.js";
import { tryGit } from "../../system/git.js";
import { STATE_FOLDER } from "../../system/project.js";
import { snapshotOf } from "../checkpoints/snapshot.js";
import type { Session } from "../core/session.js";
import { accepted, observeWorkspace } from "../core/transact.js";
import { callersFile } from "../sandbox/callers-files.js";
import { workOf } from "../turns/work.js";

export interface Targets {
  source: "paths" | "turn" | "uncommitted";
  files: string[];
}

const NEVER_PUBLISHED = [".git", STATE_FOLDER];

function expand(session: Session, path: string): string[] {
  const stats = unlessMissing(() => lstatSync(path));
  if (!stats?.isDirectory()) return stats ? [path] : [];
  const place = { root: path, env: session.env };
  // A folder that git ignores as a whole, such as a build's output, was asked for by name.
  const ignored = tryGit(place, ["check-ignore", "--quiet", "--no-index", "."]).ok;
  const listed = ignored ? undefined : tryGit(place, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  if (!listed?.ok || listed.stdout === "") return walk(path);
  const files = listed.stdout.split("\0").map((name) => resolve(path, name));
  return files.flatMap((file) => (file === path ? [] : expand(session, file)));
}

function walk(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !NEVER_PUBLISHED.includes(name))
    .flatMap((entry) => (entry.isDirectory() ? walk(join(folder, entry.name)) : [join(folder, entry.name)]));
}

export function namedTargets(session: Session, paths: string[]): Targets {
  const files = paths.flatMap((given) => {
    const path = callersFile(session, given);
    const stats = unlessMissing(() => statSync(path));
    if (!stats) throw usageError(`"${given}" does not exist, so nothing was checked.`);
    if (!stats.isFile() && !stats.isDirectory()) throw usageError(`"${given}" is neither a file nor a folder.`);
    return expand(session, stats.isDirectory() ? realpathSync(path) : path);
  });
  return { source: "paths", files };
}

export async function changedTargets(session: Session, board: Board | undefined): Promise<Targets> {
  const now = await observeWorkspace(board ? session : { ...session, dryRun: true });
  const found = board && callersTurn(board);
  if (found instanceof Refusal && found.code === "unknown_id") accepted(found);
  const turn = found instanceof Refusal || found?.workspace !== session.actor.workspace ? undefined : found;
  const paths =
    board && turn
      ? (await workOf(session, board, turn, await snapshotOf(session))).changes.map(({ path }) => path)
      : now.manifest.dirty.map(([path]) => path);
  const files = paths.flatMap((path) => expand(session, join(session.project.workspace, path)));
  return { source: turn ? "turn" : "uncommitted", files };
}
