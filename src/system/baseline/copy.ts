// A copy of a workspace with other files in it, for a check to run in. The workspace itself is never touched, so a kill
// at any moment leaves it as it was. The copy needs what git ignores too: dependencies, built files and local settings.
import {
  constants,
  cpSync,
  type Dirent,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import type { Environment } from "../caller.js";
import { parentOf } from "../checkpoints/files.js";
import type { Checkpoints } from "../checkpoints/objects.js";
import { fileAt, pathOf } from "../checkpoints/objects.js";
import type { Delta } from "../checkpoints/trees.js";
import { entriesOf, isKept, writeOut } from "../checkpoints/trees.js";
import { bestEffort, unlessMissing } from "../errors.js";
import type { Place } from "../git.js";
import { tryGit } from "../git.js";
import { staysIn } from "../paths.js";
import { STATE_FOLDER } from "../project.js";
import { isTestFile } from "./names.js";

/** An ignored file or folder is copied up to this size, so that the check cannot write to the original. */
const COPIED = { bytes: 256 * 1024 * 1024, files: 10_000 };

/** A workspace among more than this lies in a crowd, such as a temporary folder, and has no neighbours of its own. */
const MOST_NEIGHBOURS = 200;

/** Python would trust these for a source file of the same size and second. */
const STALE = new Set([STATE_FOLDER, "__pycache__", ".pytest_cache"]);

/** What git ignores in a workspace: files, and folders as a whole. Without git, that is what no checkpoint has. */
export function ignoredIn(place: Place, kept: ReadonlyMap<string, unknown>): string[] {
  const folders = new Set([""]);
  for (const name of kept.keys())
    for (let folder = parentOf(name); !folders.has(folder); folder = parentOf(folder)) folders.add(folder);
  return [...folders].flatMap((folder) =>
    (unlessMissing(() => readdirSync(fileAt(place.root, folder), "latin1")) ?? [])
      .filter((entry) => entry !== ".git" && !STALE.has(entry))
      .map((entry) => (folder ? `${folder}/${entry}` : entry))
      .filter((name) => !kept.has(name) && !folders.has(name))
      .map(pathOf),
  );
}

function isSmall(path: string): boolean {
  const left = { ...COPIED };
  const paths = [path];
  for (const next of paths) {
    const stats = lstatSync(next, { throwIfNoEntry: false });
    left.bytes -= stats?.size ?? 0;
    if (left.bytes < 0 || --left.files < 0) return false;
    if (stats?.isDirectory()) for (const entry of readdirSync(next)) paths.push(join(next, entry));
  }
  return true;
}

const link = (target: string, path: string): void => symlinkSync(target, path, "junction");

/** Links each package. A link to one of the workspace's own packages is made again, so that it leads into the copy. */
function linkPackages(from: string, to: string, inCopy: (text: string) => string): void {
  mkdirSync(to);
  const isCache = ({ name }: Dirent): boolean => /^\.(cache|vite|vite-temp|vitest|tmp)$/.test(name);
  for (const entry of readdirSync(from, { withFileTypes: true }).filter((each) => !isCache(each))) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isSymbolicLink()) link(inCopy(readlinkSync(source)), target);
    else if (entry.isDirectory() && (entry.name.startsWith("@") || entry.name === ".bin"))
      linkPackages(source, target, inCopy);
    else if (entry.isDirectory()) link(source, target);
    else cpSync(source, target);
  }
}

function bringIgnored(from: string, to: string, inCopy: (text: string) => string): void {
  const stats = lstatSync(from);
  if (stats.isSymbolicLink()) link(inCopy(readlinkSync(from)), to);
  else if (stats.isDirectory() && basename(from) === "node_modules") linkPackages(from, to, inCopy);
  else if (stats.isDirectory() && existsSync(join(from, "pyvenv.cfg"))) link(from, to);
  else if (isSmall(from)) {
    const filter = (path: string): boolean =>
      !STALE.has(basename(path)) && !(lstatSync(path).isSocket() || lstatSync(path).isFIFO());
    cpSync(from, to, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
      filter,
    });
  }
  // A large build cache is left to be made again: shared, it would hand the copy's results to the workspace.
  else if (!existsSync(join(from, "CACHEDIR.TAG"))) link(from, to);
}

/** An editable install points at the workspace, so each of the copy's own Python projects has to come first. */
function pythonPath(root: string, paths: string[], env: Environment): Environment {
  const manifests = paths.filter((path) => /(^|\/)(pyproject\.toml|setup\.(py|cfg))$/.test(path) && !isTestFile(path));
  const projects = [...new Set(manifests.map((path) => join(root, dirname(path))))].sort((a, b) => a.length - b.length);
  if (projects.length === 0) return {};
  const packages = projects.map((folder) =>
    existsSync(join(folder, "src")) && !existsSync(join(folder, "src", "__init__.py")) ? join(folder, "src") : folder,
  );
  // uv would point the shared environment at the copy.
  return { PYTHONPATH: [...packages, env.PYTHONPATH].filter(Boolean).join(delimiter), UV_NO_SYNC: "1" };
}

/** A check may reach out of the workspace: to a folder beside it, or to the packages that a folder above has installed. */
function linkSurroundings(workspace: string, parent: string): void {
  const above = dirname(workspace);
  const beside = readdirSync(above).filter((name) => name !== basename(workspace) && !name.startsWith("."));
  if (beside.length <= MOST_NEIGHBOURS) for (const name of beside) link(join(above, name), join(parent, name));
  for (
    let folder = above;
    !existsSync(join(parent, "node_modules")) && folder !== dirname(folder);
    folder = dirname(folder)
  )
    if (existsSync(join(folder, "node_modules"))) link(join(folder, "node_modules"), join(parent, "node_modules"));
}

export interface Copy extends Place {
  /** Text with the workspace's path replaced by the copy's. */
  inCopy(text: string): string;
}

/** Calls `use` with a copy that has the files of `tree`, and the ignored ones named. It is gone afterwards. */
export async function withCopy<T>(
  checkpoints: Checkpoints,
  place: Place,
  tree: string,
  ignored: string[],
  use: (copy: Copy) => Promise<T>,
): Promise<T> {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "loopx-compare-")));
  const root = join(parent, basename(place.root));
  const ownPath = new RegExp(`${place.root.replace(/[^\w/]/g, "\\$&")}(?![\\w.-])`, "g");
  const inCopy = (text: string): string => text.replace(ownPath, () => root);
  try {
    // Some builds and tests ask git for a version or a list of files.
    if (
      existsSync(join(place.root, ".git")) &&
      tryGit(place, ["clone", "--quiet", "--shared", "--no-checkout", ".", root]).ok
    )
      tryGit({ ...place, root }, ["read-tree", "HEAD"]);
    const files = [...entriesOf(checkpoints, tree)].map(([name, to]): Delta => ({ name, to }));
    writeOut(checkpoints, files.filter(isKept), root);
    for (const path of [...ignored, ...files.filter((file) => !isKept(file)).map(({ name }) => pathOf(name))]) {
      if (!staysIn(root, path) || lstatSync(join(root, path), { throwIfNoEntry: false })) continue;
      // What cannot be read or has no place in the copy is left out, and the check shows whether it was needed.
      await bestEffort(() => {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        bringIgnored(join(place.root, path), join(root, path), inCopy);
      });
    }
    await bestEffort(() => linkSurroundings(place.root, parent));
    const env = Object.fromEntries(Object.entries(place.env).map(([name, value]) => [name, value && inCopy(value)]));
    // A shared build folder would hand the copy's programs to the workspace.
    if (env.CARGO_TARGET_DIR) env.CARGO_TARGET_DIR = join(root, "target");
    const paths = files.map(({ name }) => pathOf(name));
    return await use({ root, env: { ...env, ...pythonPath(root, paths, env) }, inCopy });
  } finally {
    await bestEffort(() => rmSync(parent, { recursive: true, force: true, maxRetries: 3 }));
  }
}
