// The parts of a workspace that a confined program may not change, although it may change all the rest.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { readRegistry } from "../../extensions/registry.js";
import { projectSettings } from "../../hosts/hosts.js";
import type { Goal } from "../../kernel/model.js";
import { matcher } from "../../kernel/scope/scope.js";
import { fileLists, namesIn } from "../../system/checkpoints/files.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { tryGit } from "../../system/git.js";
import { isWithin } from "../../system/paths.js";
import type { Repository } from "../../system/sandbox/guard.js";
import type { Session } from "../core/session.js";

/** Each path costs a mount, and the system takes only so many. */
const MOST_PATHS = { single: 100, all: 1000 };

/**
 * The protected files that exist. Many of them are covered by their folders, where the folder as a whole is protected.
 * Any that are past the limit are still caught at the writeback.
 */
export function protectedPaths({ project: { workspace }, env }: Session, goal: Goal): string[] {
  if (!goal.protect?.length) return [];
  const isProtected = matcher(goal.protect);
  const files = [...namesIn(fileLists({ root: workspace, env }), "all")].map(pathOf).filter(isProtected);
  const topmost = (path: string): string =>
    dirname(path) !== "." && isProtected(dirname(path)) ? topmost(dirname(path)) : path;
  const paths = files.length > MOST_PATHS.single ? [...new Set(files.map(topmost))] : files;
  return paths.slice(0, MOST_PATHS.all).map((path) => join(workspace, path));
}

function submoduleLinks({ project: { workspace: root }, env }: Session): string[] {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const { stdout } = tryGit({ root, env }, ["ls-files", "-z", "--stage"]);
  return [...stdout.matchAll(/(?<=^|\0)160000 \w+ \d\t([^\0]+)/g)].map(([, path = ""]) => join(root, path, ".git"));
}

/** What git or an agent host would later run, unasked, in the person's own checkout. Some of these may not exist. */
export function settingsIn(session: Session, repository: Repository | undefined): string[] {
  const { workspace } = session.project;
  return [
    ...[".git", ...projectSettings()].map((name) => join(workspace, name)),
    ...(repository ? [repository.common, ...repository.settingFiles, ...submoduleLinks(session)] : []),
  ].filter((path) => isWithin(workspace, path) && path !== workspace);
}

/** What loopx itself runs outside the sandbox. It may be installed in the workspace, or in a folder that was allowed. */
export function ownPrograms({ project: { root }, env }: Session): string[] {
  const extensions = [...readRegistry({ root, env }).values()].flatMap(({ folder, grant }) => (grant && folder) || []);
  return [process.execPath, __dirname, join(__dirname, "..", "bin", "loopx.cjs"), ...extensions];
}
