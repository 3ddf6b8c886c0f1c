// The check and the set-up that a new goal gets from the project's own files.
import { realpathSync } from "node:fs";
import { join, posix } from "node:path";
import type { Session } from "../../operations/core/session.js";
import { installCommand } from "../../system/install.js";
import { isWithin } from "../../system/paths.js";
import { portablePath } from "../../system/project.js";
import { shellWord } from "../../system/text.js";
import { suggestCheck } from "../../system/toolchain.js";

/**
 * The root's test command, or else that of the nearest folder that holds the caller's and has one. A worktree installs
 * the root's packages by itself, so `setup` is given only where the root has none to install.
 */
export function inferredCommands({ cwd, project: { workspace } }: Session): { check?: string; setup?: string } {
  const check = suggestCheck(workspace);
  const start = realpathSync(cwd);
  if (check || !isWithin(workspace, start)) return { check };
  for (let folder = portablePath(workspace, start); folder !== "."; folder = posix.dirname(folder)) {
    const there = (command?: string): string | undefined => command && `cd ${shellWord(folder)} && ${command}`;
    const path = join(workspace, folder);
    const own = there(suggestCheck(path));
    if (own) return { check: own, setup: installCommand(workspace) ? undefined : there(installCommand(path)) };
  }
  return {};
}
