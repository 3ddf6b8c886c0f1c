import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { groupHasEnded, linesFromProc } from "./liveness.js";
import { platform } from "./platform/platform.js";

const GRACE_MS = 2000;

interface Entry {
  pid: number;
  parent: number;
  group: number;
}

function linesFromPs(): string[] | undefined {
  const { status, stdout } = spawnSync("ps", ["-A", "-o", "pid=,state=,ppid=,pgid="], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
  });
  return status === 0 && stdout.trim() ? stdout.split("\n") : undefined;
}

/**
 * Every living process. Slim Linux images have no `ps`, and macOS has no /proc. Where a sandbox denies both, the table
 * has one row while the leader's group lives. Its id is negative, which is how a signal names a whole group.
 */
function processTable(leader: number): Entry[] {
  const lines = linesFromProc() ?? linesFromPs();
  if (!lines) return groupHasEnded(leader) ? [] : [{ pid: -leader, parent: 0, group: leader }];
  return lines.flatMap((line) => {
    const [pid, state, parent, group] = line.trim().split(/\s+/, 4);
    return pid && !state?.startsWith("Z") ? [{ pid: Number(pid), parent: Number(parent), group: Number(group) }] : [];
  });
}

/** Adds to `members` their descendants, also those that left the group, and gives the ones alive. */
function survivors(leader: number, members: Set<number>): number[] {
  const table = processTable(leader);
  for (let size = -1; size !== members.size; ) {
    size = members.size;
    for (const { pid, parent, group } of table) if (group === leader || members.has(parent)) members.add(pid);
  }
  return table.map(({ pid }) => pid).filter((pid) => members.has(pid));
}

function signal(pids: number[], name: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch {
      // It has already ended.
    }
  }
}

function hasVariables(pid: number, marks: string[]): boolean {
  try {
    const variables = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
    return marks.every((mark) => variables.includes(mark));
  } catch {
    return false;
  }
}

/**
 * What a process that has ended left behind: the rest of its group and, where there is a /proc, daemons that left the
 * group but still have all of these variables, each given as NAME=VALUE.
 */
export function leftRunning(leader: number, marks: string[]): number[] {
  if (!platform().hasProcessGroups) return [];
  return processTable(leader).flatMap(({ pid, group }) => (group === leader || hasVariables(pid, marks) ? pid : []));
}

/** Ends a process that leads its own group, all that it started, and `others`: first with `request`, then with SIGKILL.
 * With `sparesLeader`, the leader gets no request. */
export async function endProcessTree(
  leader: number,
  others: number[] = [],
  sparesLeader = false,
  request: NodeJS.Signals = "SIGTERM",
): Promise<void> {
  if (!platform().hasProcessGroups) {
    spawnSync("taskkill", ["/pid", String(leader), "/t", "/f"], { stdio: "ignore" });
    return;
  }
  const members = new Set([leader, ...others]);
  signal(
    survivors(leader, members).filter((pid) => !(sparesLeader && pid === leader)),
    request,
  );
  for (let waitedMs = 0; waitedMs < GRACE_MS; waitedMs += 50) {
    await sleep(50);
    if (survivors(leader, members).length === 0) return;
  }
  signal([...survivors(leader, members), -leader], "SIGKILL");
}
