// The user's projects. Each has a file that holds its root, so writers need no lock.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { bestEffort, errnoOf, unlessMissing } from "../../system/errors.js";
import { holdsState } from "../../system/project.js";
import { userFolder, userPath } from "../../system/user-state.js";

/** Adds a project to the list. A home that cannot be written fails no command. */
export async function rememberProject(root: string, env: Environment): Promise<void> {
  const file = userPath("projects", { root, env });
  if (!file) return;
  await bestEffort(() => {
    if (unlessMissing(() => readFileSync(file, "utf8")) === root) return;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, root, { mode: 0o600 });
  });
}

function rootIn(file: string): string[] {
  try {
    const root = readFileSync(file, "utf8");
    return isAbsolute(root) && !root.includes("\0") && holdsState(root) ? [root] : [];
  } catch (error) {
    // One project that is out of reach must not hide the others.
    if (errnoOf(error) === undefined) throw error;
    return [];
  }
}

/** The roots of the user's projects that still exist, on either store, sorted. */
export function knownProjects(env: Environment): string[] {
  const folder = userFolder("projects", env);
  if (!folder) return [];
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  return [...new Set(names.flatMap((name) => rootIn(join(folder, name))))].sort();
}
