// The machine's name, which is part of the names of people, runners and clones. A laptop's hostname changes with the
// network, so the one that it had at the user's first write is kept in their state folder.
import { mkdirSync, readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "../caller.js";
import { checksum } from "../checksum.js";
import { replaceFile } from "../replace-file.js";
import { userFolder } from "../user-state.js";
import { isOn } from "./platform.js";

function textOf(path: string | undefined): string {
  try {
    return path ? readFileSync(path, "utf8").trim() : "";
  } catch {
    // A sandbox may hide any of these files, and every command still has to run.
    return "";
  }
}

let systemMark: string | undefined;

/**
 * Tells apart machines whose home folders are shared or copied, and does not change with the network. Containers of one
 * image share a machine id, but each has its own /etc/hostname.
 */
function markOf({ HOME = "/" }: Environment): string {
  if (isOn("macos")) return String(statSync(HOME, { throwIfNoEntry: false })?.ino);
  systemMark ??= `${textOf("/etc/machine-id")} ${textOf("/etc/hostname")}`;
  return systemMark;
}

/** Nothing on Windows, where only a person changes the name, and a profile may roam between machines. */
function recordOf(env: Environment): string | undefined {
  const folder = isOn("windows") ? undefined : userFolder("machines", env);
  return folder && join(folder, checksum(Buffer.from(markOf(env))));
}

/** By record. A name that is kept never changes, so it is read once. */
const kept = new Map<string | undefined, string>();

function keptName(record: string | undefined): string {
  if (!kept.get(record)) kept.set(record, textOf(record));
  return kept.get(record) as string;
}

export function machineName(env: Environment): string {
  return keptName(recordOf(env)) || hostname();
}

/** Keeps the name for later commands, unless one is kept already. */
export async function keepMachineName(env: Environment, name: string): Promise<void> {
  const record = recordOf(env);
  if (!record || keptName(record)) return;
  mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
  await replaceFile(record, `${name}\n`, { fsync: false });
}
