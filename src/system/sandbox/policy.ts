// What a confined program may touch, in terms that every system's sandbox understands.
import { existsSync, realpathSync } from "node:fs";
import type { Environment } from "../caller.js";
import { isWithin } from "../paths.js";

export type Access = "write" | "read" | "none";

/** It covers all that lies below its path, unless a rule for a longer path says otherwise. */
export type Rule = [path: string, access: Access];

/** Whatever no rule covers can be read and not written. */
export interface Policy {
  /** Of two rules for one path, the later one holds. */
  rules: Rule[];
  /** Paths that stay where they are: no folder above one of them can be renamed. */
  pinned?: string[];
  /** The program's own temporary folder. */
  temp?: string;
  /** A file in whose place the program finds another. */
  swap?: { path: string; replacement: string };
  /** The program needs the system's store of passwords for its sign-in. */
  keychain?: boolean;
  /** The arguments are kept for later use, so they may not name what comes and goes. */
  isKept?: boolean;
}

/** One system's own tool for confining programs. */
export interface Confiner {
  program: string;
  /** A sentence that tells a person how to get the tool working. `complaint` is what it printed, if it is there. */
  remedy(complaint?: string): string;
  /** The tool's arguments, up to those of the confined program. `named` is text whose paths that program needs. */
  args(policy: Policy, env: Environment, named: readonly string[]): string[];
  /** Does what the tool cannot do by its arguments, and gives the way to take that back. */
  prepare?(policy: Policy): () => void;
}

export const allow = (access: Access, paths: readonly (string | undefined | false)[]): Rule[] =>
  paths.flatMap((path): Rule[] => (path ? [[path, access]] : []));

/**
 * The rules for paths that exist, with links followed, shortest first, and without any that repeats what holds there
 * already. `base` is what holds before them.
 */
export function settled(rules: readonly Rule[], base: readonly Rule[] = []): Rule[] {
  const real = new Map(
    rules.flatMap(([path, access]): Rule[] => (existsSync(path) ? [[realpathSync(path), access]] : [])),
  );
  const kept = [...base];
  for (const [path, access] of [...real].sort(([a], [b]) => a.length - b.length))
    if (access !== (kept.findLast(([folder]) => isWithin(folder, path))?.[1] ?? "read")) kept.push([path, access]);
  return kept.slice(base.length);
}
