// The sandbox on Linux: bubblewrap gives the program its own view of the files and of the processes.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute } from "node:path";
import type { Environment } from "../caller.js";
import { isWithin } from "../paths.js";
import { allow, type Confiner, type Policy, type Rule, settled } from "./policy.js";
import { TURN_FOLDERS } from "./turn-folder.js";

/** These start empty, since they hold other programs' sockets, and through a socket a program acts with its owner's rights. */
const EMPTIED: Rule[] = [
  ["/tmp", "none"],
  ["/run", "none"],
];

/** Root keeps its rights over the files that it may write, or it could not unpack an archive. It loses all others. */
const ROOT_KEEPS = ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER"];

/** A worker's script, a tool or the home itself may lie in /tmp. What the command or its environment names stays readable. */
function namedInTemp(texts: readonly string[]): string[] {
  const names = texts.flatMap((text) => text.match(/(?<![\w.~/-])\/tmp\/[^\s/:'";&|<>()]+/g) ?? []);
  return names.filter((path) => path !== TURN_FOLDERS);
}

/** The resolver's settings, and programs that a version manager or NixOS keeps there. */
function neededInRun({ PATH = "" }: Environment): string[] {
  const resolver = existsSync("/etc/resolv.conf") ? realpathSync("/etc/resolv.conf") : "";
  return [resolver, "/run/current-system", "/run/opengl-driver", ...PATH.split(delimiter)].filter(
    (path) => path.startsWith("/run/") && existsSync(path),
  );
}

/** A read-only file system does not keep a program from connecting to a socket on it. */
function socketsBeyond(rules: Rule[]): string[] {
  const listening = new Set(readFileSync("/proc/net/unix", "utf8").match(/(?<= )\/.+$/gm));
  const isOffered = (path: string): boolean =>
    rules.some(([given, access]) => given === path || (access === "write" && isWithin(given, path)));
  return [...listening].filter((path) => !isOffered(path) && !isWithin("/dev", path));
}

function mount([path, access]: Rule): string[] {
  if (access !== "none") return [access === "write" ? "--bind-try" : "--ro-bind-try", path, path];
  return isFolder(path) ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path];
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** A read-only path would move away with a folder above it. A mount point cannot move, so each such folder becomes one. */
function withPins(rules: Rule[], pinned: string[]): Rule[] {
  const above = (path: string): string[] => {
    const folder = dirname(path);
    const [covering, access] = rules.findLast(([given]) => isWithin(given, folder)) ?? [];
    return access === "write" && covering !== folder ? [folder, ...above(folder)] : [];
  };
  const folders = new Set(pinned.filter((path) => existsSync(path)).flatMap((path) => above(realpathSync(path))));
  return [...rules, ...allow("write", [...folders])].sort(([a], [b]) => a.length - b.length);
}

function args(
  { rules: given, pinned = [], temp, swap, isKept }: Policy,
  env: Environment,
  named: readonly string[],
): string[] {
  // A package manager installs a program as a link to somewhere else.
  const targets = named.filter((word) => isAbsolute(word) && existsSync(word)).map((path) => realpathSync(path));
  const texts = [...named, ...targets, ...Object.values(env).map(String)];
  const rules = settled(
    [...allow("read", namedInTemp(texts)), ...allow("none", isKept ? [] : socketsBeyond(given)), ...given],
    EMPTIED,
  );
  const hidden = rules.filter(([path, access]) => access === "none" && isFolder(path));
  const inRun = neededInRun(env);
  return [
    ...["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"],
    ...(process.getuid?.() === 0 ? ROOT_KEEPS.flatMap((right) => ["--cap-add", right]) : []),
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...(existsSync("/run") ? ["--tmpfs", "/run"] : []),
    ...(temp ? ["--bind", temp, "/tmp"] : ["--tmpfs", "/tmp"]),
    ...inRun.filter((path) => !inRun.includes(dirname(path))).flatMap((path) => ["--ro-bind-try", path, path]),
    ...withPins(rules, pinned).flatMap(mount),
    ...(swap ? ["--ro-bind", swap.replacement, swap.path] : []),
    // This comes last, since the rules for longer paths need their mount points made.
    ...hidden.flatMap(([path]) => ["--remount-ro", path]),
    "--",
  ];
}

export const bubblewrap: Confiner = {
  program: "bwrap",
  remedy: (complaint) =>
    complaint === undefined
      ? 'Install bubblewrap, as with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".'
      : "bubblewrap needs the right to make user namespaces. On Ubuntu 24.04 and later, load the AppArmor profile bwrap-userns-restrict from the package apparmor-profiles. A container has to be started with that right.",
  args,
};
