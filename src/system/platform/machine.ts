// The machine's name, which is part of the names of people, runners and clones. A laptop's hostname changes with the
// network, so the one that it had at the user's first write is kept in their state folder.
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "../caller.js";
import { checksum } from "../checksum.js";
import { draftOf } from "../durable.js";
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

/**
 * Tells apart machines whose home folders are shared or copied, and does not change with the network. Containers of one
 * image share a machine id, but each has its own /etc/hostname.
 */
function markOf({ HOME = "/" }: Environment): string {
  if (isOn("macos")) return String(statSync(HOME, { throwIfNoEntry: false })?.ino);
  return `${textOf("/etc/machine-id")} ${textOf("/etc/hostname")}`;
}

/** Nothing on Windows, where only a person changes the name, and a profile may roam between machines. */
function recordOf(env: Environment): string | undefined {
  const folder = isOn("windows") ? undefined : userFolder("machines", env);
  return folder && join(folder, checksum(Buffer.from(markOf(env))));
}

export function machineName(env: Environment): string {
  return textOf(recordOf(env)) || hostname();
}

/** Keeps the name for later commands, unless one is kept already. */
export function keepMachineName(env: Environment, name: string): void {
  const record = recordOf(env);
  if (!record || textOf(record)) return;
  mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
  const draft = draftOf(record);
  try {
    writeFileSync(draft, `${name}\n`);
    renameSync(draft, record);
  } finally {
    rmSync(draft, { force: true });
  }
}
