// What differs between Linux, macOS and Windows. Only this file asks Node which system it is, so a test can fake any of them.
import type { Environment } from "../caller.js";

export type SystemName = "linux" | "macos" | "windows" | "other";

export interface Platform {
  name: SystemName;
  /** A process can lead a group, and a signal reaches all of it. */
  hasProcessGroups: boolean;
  /** Files have permission bits, and anyone may make a link. */
  hasFileModes: boolean;
  /** A folder can be opened, and a new name in it outlasts a power cut only once it is synced. */
  syncsFolders: boolean;
  /** Any child can write to a file that was opened for appending. The programs of Git Bash cannot. */
  inheritsAppending: boolean;
  python: string;
}

const POSIX = {
  hasProcessGroups: true,
  hasFileModes: true,
  syncsFolders: true,
  inheritsAppending: true,
  python: "python3",
};
const OTHER: Platform = { ...POSIX, name: "other" };
const PLATFORMS: Partial<Record<NodeJS.Platform, Platform>> = {
  linux: { ...POSIX, name: "linux" },
  darwin: { ...POSIX, name: "macos" },
  win32: {
    name: "windows",
    hasProcessGroups: false,
    hasFileModes: false,
    syncsFolders: false,
    inheritsAppending: false,
    python: "python",
  },
};

export function platform(): Platform {
  return PLATFORMS[process.platform] ?? OTHER;
}

export const isOn = (name: SystemName): boolean => platform().name === name;

/**
 * The setting under which git runs no hook. It names a file, in which git-lfs cannot install its own hooks. On Windows
 * git-lfs would take /dev/null for a folder of the worktree, and make it.
 */
export function noHooks(): string {
  return `core.hooksPath=${isOn("windows") ? (process.env.ComSpec ?? process.execPath) : "/dev/null"}`;
}

/** Windows spells it "Path", and a copy of the environment does not ignore case as the environment itself does. */
export function withPlainPath(env: Environment): Environment {
  if (!isOn("windows")) return env;
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [/^path$/i.test(name) ? "PATH" : name, value]));
}
