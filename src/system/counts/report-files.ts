// Where a check may have left JUnit reports. The search is bounded, whatever the size of the project.
import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";

/** Folders that tools write reports to, below a project or one of its packages. */
const USUAL =
  /^(?:build|target|out|coverage|artifacts|\.?reports?|junit|(?:test|surefire|failsafe)[-_]?(?:results?|reports?|output)|nextest)$/i;
/** Folders of other people's code, and those in a build folder that hold compiled code or copies of test data. */
const NEVER =
  /^(?:node_modules|vendor|venv|__pycache__|(?:test-)?classes|resources|deps|incremental|\.(?!reports?$).*)$/;
/** `depth` is how far down a package may lie, or a report below one of the usual folders. */
const LIMITS = { folders: 400, files: 5000, depth: 2, bytes: 32 * 1024 * 1024 };

/** The XML files in `root` that were written since `startedAt`, each once. */
export function reportFiles(command: string, root: string, startedAt: number): string[] {
  const named = [...new Set(command.split(/[\s'"`;&|()<>=,:]+/))]
    .slice(0, LIMITS.folders)
    .map((word) => resolve(root, word));
  const candidates = named.filter((path) => path.endsWith(".xml"));
  const seen = new Set<string>();
  const queue = [root, ...named].filter((path) => isInside(root, path)).map((path) => ({ path, depth: LIMITS.depth }));
  for (let visits = 0; visits < LIMITS.folders && candidates.length < LIMITS.files; ) {
    const folder = queue.shift();
    if (!folder) break;
    if (seen.has(folder.path) || folder.path.slice(root.length).includes("node_modules")) continue;
    seen.add(folder.path);
    visits += 1;
    for (const entry of entriesOf(folder.path)) {
      const path = join(folder.path, entry.name);
      if (entry.isFile() && entry.name.endsWith(".xml")) candidates.push(path);
      if (!entry.isDirectory() || NEVER.test(entry.name)) continue;
      if (USUAL.test(entry.name)) queue.unshift({ path, depth: LIMITS.depth });
      else if (folder.depth > 0 && queue.length < LIMITS.files) queue.push({ path, depth: folder.depth - 1 });
    }
  }
  return [...new Set(candidates.slice(0, LIMITS.files).flatMap((path) => fresh(root, path, startedAt) ?? []))];
}

function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** The real path of a file that is inside `root`, new enough and small enough. */
function fresh(root: string, path: string, startedAt: number): string | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.mtimeMs < startedAt || stats.size > LIMITS.bytes) return undefined;
    const real = realpathSync(path);
    return isInside(realpathSync(root), real) ? real : undefined;
  } catch {
    return undefined;
  }
}
