// Which extensions a project has, and what a person granted them. It is kept in the user's own state
// folder: paths and trust belong to one machine, and a sandboxed agent cannot write there.

import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { recoveryFolder } from "../store/file/recovery.js";
import type { Environment } from "../system/caller.js";
import { LoopxError, unlessMissing } from "../system/errors.js";
import { replaceFile } from "../system/replace-file.js";

export interface Entry {
  /** Absent for one that ships with loopx. */
  folder?: string;
  grant?: { digest: string; permissions: string[] };
}

export interface Home {
  root: string;
  env: Environment;
}

/** The build puts the providers that ship with loopx beside the bundles. */
const BUILT_IN = join(__dirname, "extensions");

export function builtInNames(): string[] {
  return unlessMissing(() => readdirSync(BUILT_IN)) ?? [];
}

export function folderOf(name: string, entry: Entry): string {
  return entry.folder ?? join(BUILT_IN, name);
}

export function registryFolder({ root, env }: Home): string {
  const sibling = recoveryFolder(root, env);
  if (!sibling) throw new LoopxError("no_home", "Extensions need HOME or XDG_STATE_HOME, where their grants are kept.");
  return join(dirname(dirname(sibling)), "extensions", basename(sibling));
}

export function readRegistry(home: Home): Map<string, Entry> {
  const file = join(registryFolder(home), "registry.json");
  const text = unlessMissing(() => readFileSync(file, "utf8")) ?? "{}";
  try {
    return new Map([
      ...builtInNames().map((name): [string, Entry] => [name, {}]),
      ...Object.entries<Entry>(JSON.parse(text)),
    ]);
  } catch {
    throw new LoopxError("bad_settings", `${file} is damaged. Remove it, then add and grant the extensions again.`);
  }
}

export async function writeRegistry(home: Home, entries: Map<string, Entry>): Promise<void> {
  const folder = registryFolder(home);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await replaceFile(
    join(folder, "registry.json"),
    JSON.stringify(Object.fromEntries([...entries].filter(([, entry]) => entry.folder || entry.grant)), null, 2),
  );
}
