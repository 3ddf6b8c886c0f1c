// The check and the set-up that a new goal gets from the project's own files.
import { realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { placeOf, type Session } from "../../operations/core/session.js";
import { installCommand } from "../../system/install.js";
import { isWithin } from "../../system/paths.js";
import { portablePath } from "../../system/project.js";
import { shellWord } from "../../system/text.js";
import { suggestCheck } from "../../system/toolchain.js";
import { indexOf } from "../../system/worktree.js";

const inFolder = (folder: string, command?: string): string | undefined =>
  command && (folder === "." ? command : `cd ${shellWord(folder)} && ${command}`);

/** The root if it has a test command, or else the nearest folder that holds the caller's and has one. */
function testedFolder({ cwd, project: { workspace } }: Session): string {
  const start = realpathSync(cwd);
  let folder = suggestCheck(workspace) || !isWithin(workspace, start) ? "." : portablePath(workspace, start);
  while (folder !== "." && !suggestCheck(join(workspace, folder))) folder = posix.dirname(folder);
  return folder;
}

export function inferredCheck(session: Session): string | undefined {
  const folder = testedFolder(session);
  return inFolder(folder, suggestCheck(join(session.project.workspace, folder)));
}

/** A worktree installs the root's packages by itself, so this is given only where the root has none to install. */
export function inferredSetup(session: Session): string | undefined {
  const folder = testedFolder(session);
  if (folder === ".") return undefined;
  const tracked = new Set(indexOf(placeOf(session)).map(({ path }) => path));
  const installIn = (at: string): string | undefined =>
    installCommand(join(session.project.workspace, at), { has: (file) => tracked.has(posix.join(at, file)) });
  return installIn(".") ? undefined : inFolder(folder, installIn(folder));
}
