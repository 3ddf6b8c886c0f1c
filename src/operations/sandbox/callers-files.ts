// A command from inside a sandbox is carried out outside. It must not read or write a file that its caller cannot.
import { realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { refused, unlessMissing } from "../../system/errors.js";
import { isWithin } from "../../system/paths.js";
import type { Session } from "../core/session.js";

/** The real path of a file in the workspace or in `temp`, or nothing for any other. A missing file keeps its path. */
export function workersFile({ project }: Session, path: string, temp?: string): string | undefined {
  const real = unlessMissing(() => realpathSync(path)) ?? path;
  const isWorkers = isWithin(project.workspace, real) || (temp !== undefined && isWithin(temp, real));
  return isWorkers && !isWithin(project.stateDir, real) ? real : undefined;
}

/** Where to read a file that the caller named. */
export function callersFile(session: Session, given: string): string {
  const path = resolve(session.cwd, given);
  const { inside, project } = session;
  if (!inside) return path;
  // On Linux a sandbox has its temporary folder in place of /tmp.
  const isMoved = isWithin("/tmp", path) && ![project.workspace, inside.temp].some((known) => isWithin(known, path));
  const file = workersFile(session, isMoved ? join(inside.temp, relative("/tmp", path)) : path, inside.temp);
  if (file) return file;
  throw refused(
    "sandboxed",
    `From inside a sandbox, loopx reads only files in the workspace or $TMPDIR, and "${given}" is not one.`,
  );
}

/** Throws if the caller is in a sandbox. `instead` says what it can do. */
export function refuseInSandbox({ inside }: Session, what: string, instead: string): void {
  if (inside) throw refused("sandboxed", `${what} is not available inside a sandbox. ${instead}`);
}
