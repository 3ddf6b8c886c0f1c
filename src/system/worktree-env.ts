// The environment for a worktree. A person's own often leads into their checkout, and a check that follows it there
// would pass on code that no worker has touched.
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import type { Environment } from "./caller.js";
import { unlessMissing } from "./errors.js";
import { type Place, withoutRepository } from "./git.js";
import { pythonManager } from "./toolchain.js";

/** These say where the person and the project's state are, which is the same for every worktree. */
const STAYS = /^(?:HOME|USERPROFILE|TMPDIR|XDG_\w+|LOOPX_\w+)$/;

/** Prints the folders that Python imports from, among them those of editable installs. */
const IMPORT_FOLDERS = `
import os, sys
finders = [module for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
mapped = [os.path.dirname(path) for finder in finders for path in getattr(finder, "MAPPING", {}).values()]
print("\\n".join(path for path in sys.path + mapped if not (path + os.sep).startswith(sys.prefix + os.sep)))
`;

import { platform } from "./platform/platform.js";

const asked = new WeakMap<Environment, string[]>();

function importFolders({ root, env }: Place): string[] {
  if (!["pyproject.toml", "setup.py", "setup.cfg"].some((name) => existsSync(join(root, name)))) return [];
  if (!asked.has(env)) {
    const { python } = platform();
    const { stdout } = spawnSync(python, ["-E", "-c", IMPORT_FOLDERS], {
      cwd: dirname(root),
      env,
      stdio: ["ignore", "pipe", "ignore"],
      encoding: "utf8",
      timeout: 10_000,
    });
    asked.set(env, stdout?.split(/\r?\n/) ?? []);
  }
  return asked.get(env) as string[];
}

/** uv and Poetry make a virtual environment for each worktree. Poetry would install into an active one instead. */
function withOwnPython({ VIRTUAL_ENV, CONDA_PREFIX, UV_PROJECT_ENVIRONMENT, ...rest }: Environment): Environment {
  return { ...rest, POETRY_VIRTUALENVS_CREATE: "true", POETRY_VIRTUALENVS_IN_PROJECT: "true" };
}

/** Every path into one of `checkouts` leads into the worktree instead, provided that the worktree has that path. */
export function environmentFor({ root, env }: Place, checkouts: string[]): Environment {
  const counterpart = (path: string): string | undefined => {
    const real = isAbsolute(path) ? realPath(path) : undefined;
    const inside = real && checkouts.find((checkout) => `${real}${sep}`.startsWith(checkout + sep));
    const there = inside && join(root, relative(inside, real));
    return there && existsSync(there) ? there : undefined;
  };
  const redirected = (value: string): string =>
    value
      .split(delimiter)
      .map((path) => counterpart(path) ?? path)
      .join(delimiter);
  const moved = Object.fromEntries(
    Object.entries(withoutRepository(env)).map(([name, value]) => [
      name,
      value && !STAYS.test(name) ? redirected(value) : value,
    ]),
  );
  const editable = importFolders({ root, env }).flatMap((folder) => counterpart(folder) ?? []);
  if (editable.length > 0) moved.PYTHONPATH = [...new Set(editable), moved.PYTHONPATH].filter(Boolean).join(delimiter);
  return pythonManager(root) ? withOwnPython(moved) : moved;
}

/** A variable may hold any text, so one that cannot be looked up is no path. */
function realPath(path: string): string | undefined {
  return existsSync(path) ? unlessMissing(() => realpathSync(path)) : undefined;
}
