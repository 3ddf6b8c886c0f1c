// Making the guard under which loopx runs git on a confined worker's files.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Place, tryGit } from "../git.js";
import { type GitGuard, lentFolderOf } from "../git-guard.js";
import { noHooks } from "../platform/platform.js";
import { programOutside } from "../programs.js";
import { shellWord } from "../text.js";
import { secretNames } from "./credentials.js";
import { allow, type Rule } from "./policy.js";
import { confinement } from "./sandbox.js";

/** What a workspace's repository is made of, as far as that decides which programs git runs. */
export interface Repository {
  gitDir: string;
  /** The git folder that all of its worktrees share. */
  common: string;
  /** Its files of settings, its folder of hooks, and the scripts that its settings name. */
  settingFiles: string[];
  /** The settings that name a filter or a merge driver, with their commands. */
  programs: [name: string, command: string][];
}

const NAMES_A_COMMAND =
  /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver|diff\.(external|.+\.(textconv|command)))$/;

/** The files that a command's words name. */
function scriptsIn(root: string, command: string): string[] {
  const paths = (command.match(/[^\s'";&|<>()]+/g) ?? []).map((word) => resolve(root, word));
  return paths.filter((path) => existsSync(path) && statSync(path).isFile());
}

export function readRepository({ root, env }: Place): Repository | undefined {
  const place = { root, env };
  const found = existsSync(join(root, ".git")) ? tryGit(place, ["rev-parse", "--absolute-git-dir"]) : undefined;
  if (!found?.ok) return undefined;
  const gitDir = found.stdout.trim();
  const pointer = join(gitDir, "commondir");
  const common = existsSync(pointer) ? resolve(gitDir, readFileSync(pointer, "utf8").trim()) : gitDir;
  const listed = tryGit(place, ["config", "--list", "--show-origin", "-z"]).stdout;
  const entries = [...listed.matchAll(/file:([^\0]+)\0([^\0\n]+)\n?([^\0]*)\0/g)];
  const pathsIn = ([, file = "", name = "", value = ""]: RegExpExecArray): string[] => [
    resolve(root, file),
    ...(/^core\.(hookspath|fsmonitor)$/.test(name) && !/^(true|false|)$/.test(value) ? [resolve(root, value)] : []),
    ...(NAMES_A_COMMAND.test(name) ? scriptsIn(root, value) : []),
    ...(/^include(if\..+)?\.path$/.test(name) ? [resolve(root, dirname(file), value)] : []),
  ];
  return {
    gitDir,
    common,
    settingFiles: [...new Set(entries.flatMap(pathsIn))],
    programs: entries.flatMap(([, , name = "", command = ""]) =>
      command && /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver)$/.test(name) ? [[name, command]] : [],
    ),
  };
}

/**
 * Git puts a file's name, already quoted, in place of `%f` and the like. So the names stay outside the quotes, and
 * reach the command as its arguments.
 */
function inSandbox(inside: string[], name: string, command: string): string {
  const prefix = inside.map((word) => shellWord(word)).join(" ");
  if (name.endsWith(".process")) return `${prefix} /bin/sh -c ${shellWord(command)}`;
  const names: string[] = [];
  const script = command.replace(/%%|(["']?)(%[a-zA-Z])\1/g, (all, _quote, sign?: string) =>
    sign ? `"\${${names.push(sign)}}"` : all,
  );
  return [prefix.replaceAll("%", "%%"), "/bin/sh -c", shellWord(script), "sh", ...names].join(" ");
}

/** `hidden` are the rules that keep secrets out of every sandbox. */
export function guardFor(place: Place, repository: Repository | undefined, hidden: Rule[]): GitGuard {
  const { root } = place;
  const rulesWith = (workspace: "read" | "write"): Rule[] => [
    ...allow(workspace, [root]),
    ...allow("read", [join(root, ".git"), lentFolderOf(root), repository?.common]),
    ...hidden,
    ...allow("write", [repository && join(repository.common, "lfs")]),
  ];
  const unset = secretNames(place.env).flatMap((name) => ["-u", name]);
  const prefixWith = (workspace: "read" | "write"): string[] => [
    ...["/usr/bin/env", ...unset],
    ...confinement(place, { rules: rulesWith(workspace), isKept: true }).prefix,
  ];
  const inside = prefixWith("read");
  // A merge driver leaves its result in a file of the workspace.
  const prefixFor = (name: string): string[] => (name.startsWith("merge.") ? prefixWith("write") : inside);
  const wrapped = (repository?.programs ?? []).map(
    ([name, command]) => `${name}=${inSandbox(prefixFor(name), name, command)}`,
  );
  return {
    workspace: root,
    gitDir: repository?.gitDir,
    git: programOutside("git", place) ?? "git",
    inside,
    settings: [noHooks(), "core.fsmonitor=false", ...wrapped],
  };
}
