// Starting a program or a line of the shell, so that it starts and ends alike on every system.
import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { delimiter, resolve } from "node:path";
import crossSpawn from "cross-spawn";
import which from "which";
import type { Place } from "../caller.js";
import { isOn, platform } from "./platform.js";

/** What a POSIX shell exits with for a command that it cannot find, and what a batch file may. */
const NOT_FOUND = 127;
const NOT_FOUND_IN_BATCH = 9009;

/** Where cmd.exe finds a program: in the working folder, then on the PATH. */
function foundByCmd(name: string, { root, env }: Place): string | null {
  const path = [root, env.PATH].filter(Boolean).join(delimiter);
  return which.sync(/[\\/]/.test(name) ? resolve(root, name) : name, { path, pathExt: env.PATHEXT, nothrow: true });
}

/** The child leads a group of its own where there are groups. Throws if it cannot be given its arguments whole. */
export function start(command: string | readonly string[], place: Place, stdio: SpawnOptions["stdio"]): ChildProcess {
  const options = { cwd: place.root, env: place.env, stdio, detached: platform().hasProcessGroups, windowsHide: true };
  // On Windows cross-spawn would report every line that exits with 1 as a missing program.
  if (typeof command === "string") return spawn(command, { ...options, shell: true });
  const [file = "", ...args] = command;
  if (isOn("windows") && args.some((arg) => /[\r\n]/.test(arg)) && /\.(cmd|bat)$/i.test(foundByCmd(file, place) ?? ""))
    throw new Error(`${file} is a batch file, which would cut an argument at its line break. Pass the text in a file.`);
  return crossSpawn(file, args, options);
}

/**
 * The exit code as a POSIX shell would give it. cmd.exe exits with 1 for a missing command, which would pass for a failed
 * check, or for a readback's "no". Its complaint is translated, but quotes the command's name in every language.
 */
export function exitCodeOf(command: string | readonly string[], place: Place, code: number, output: string): number {
  if (!isOn("windows") || typeof command !== "string") return code;
  if (code !== 1) return code === NOT_FOUND_IN_BATCH ? NOT_FOUND : code;
  const names = [...command.matchAll(/(?:^|[&|(])[\s@]*(?:"([^"]+)"|([^\s&|()<>"]+))/g)].map(
    ([, a, b]) => a ?? b ?? "",
  );
  const isNamed = (name: string): boolean => [`'${name}'`, `"${name}"`].some((quoted) => output.includes(quoted));
  return names.some((name) => isNamed(name) && !foundByCmd(name, place)) ? NOT_FOUND : code;
}
