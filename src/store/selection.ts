// Which store a project uses: the one that the environment names, else the one that it remembers.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../system/caller.js";
import { LoopxError, unlessMissing } from "../system/errors.js";
import { checkRemote, DEFAULT_PROJECT, type Remote } from "./postgres/remote.js";

/** Holds {"store": a URL without its password, "project": a name}. */
export const STORE_FILE = "store.json";

export function rememberedRemote(stateDir: string): Remote | undefined {
  const path = join(stateDir, STORE_FILE);
  if (!existsSync(path)) return undefined;
  const text = new TextDecoder().decode(readFileSync(path));
  try {
    const { store, project = DEFAULT_PROJECT } = JSON.parse(text);
    if (typeof store === "string" && typeof project === "string") return { url: store, project };
  } catch {
    // The parser's message quotes the text, where someone may have put a password.
  }
  const message = `${path} must be UTF-8 JSON such as {"store": "postgres://user@host/database", "project": "name"}. Mend it, or remove it and connect again.`;
  throw new LoopxError("bad_store_file", message, { hint: "loopx connect --store URL" });
}

export function selectRemote(stateDir: string, env: Environment): Remote | undefined {
  const { LOOPX_STORE: url, LOOPX_STORE_PROJECT: project } = env;
  if (url && project) return checkRemote({ url, project }, "LOOPX_STORE");
  const kept = rememberedRemote(stateDir);
  if (url) return checkRemote({ url, project: kept?.project ?? DEFAULT_PROJECT }, "LOOPX_STORE");
  return kept && checkRemote({ url: kept.url, project: project || kept.project }, `The store in ${STORE_FILE}`);
}

/** Makes the state folder, hidden from git. Rules that are there already stay. */
export function makeIgnoredFolder(dir: string): void {
  const ignore = join(dir, ".gitignore");
  const rules = unlessMissing(() => readFileSync(ignore, "utf8")) ?? "";
  if (/^\*$/m.test(rules)) return;
  mkdirSync(dir, { recursive: true });
  writeFileSync(ignore, `${rules && "\n"}*\n`, { flag: "a" });
}
