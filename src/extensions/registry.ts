// Which extensions a project has, and what a person granted them. It is kept in the user's own state
// folder: paths and trust belong to one machine, and a sandboxed agent cannot write there.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LoopxError, refused, unlessMissing } from "../system/errors.js";
import type { Place } from "../system/git.js";
import { replaceFile } from "../system/replace-file.js";
import { requireUserPath } from "../system/user-state.js";

export interface Entry {
  /** Absent for one that ships with loopx. */
  folder?: string;
  grant?: { digest: string; permissions: string[] };
}

export const LIST_HINT = "loopx extension list";

/** The build puts the providers that ship with loopx beside the bundles. */
const builtInFolder = (): string => join(__dirname, "extensions");

export function builtInNames(): string[] {
  return unlessMissing(() => readdirSync(builtInFolder())) ?? [];
}

export function folderOf(name: string, entry: Entry): string {
  return entry.folder ?? join(builtInFolder(), name);
}

export function readRegistry(home: Place): Map<string, Entry> {
  const file = join(requireUserPath("extensions", home), "registry.json");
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

export function entryOf(home: Place, name: string): Entry {
  const entry = readRegistry(home).get(name);
  if (!entry) throw refused("unknown_id", `There is no extension "${name}".`, LIST_HINT);
  return entry;
}

export async function writeRegistry(home: Place, entries: Map<string, Entry>): Promise<void> {
  const folder = requireUserPath("extensions", home);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await replaceFile(
    join(folder, "registry.json"),
    JSON.stringify(Object.fromEntries([...entries].filter(([, entry]) => entry.folder || entry.grant)), null, 2),
  );
}
