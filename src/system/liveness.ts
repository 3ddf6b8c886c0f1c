// Whether a process has ended. A process id is valid only in the boot and the namespace that assigned it.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { errnoOf } from "./errors.js";
import { machineName } from "./platform/machine.js";
import { isOn, platform } from "./platform/platform.js";

/** Equal for two processes that see the same ids: on Linux, in one boot and one pid namespace. Nothing if unknown. */
export function pidSpace(): string | undefined {
  if (!isOn("linux")) return machineName(process.env);
  try {
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return undefined;
  }
}

/** Whether a space of this machine's is from before a restart, so that all its processes have ended. */
export function isFromEarlierBoot(space: string | undefined): boolean {
  return space?.split(" ")[0] !== pidSpace()?.split(" ")[0];
}

function statOf(pid: string): string {
  try {
    return `${pid} ${readFileSync(`/proc/${pid}/stat`, "latin1").replace(/^.*\) /s, "")}`;
  } catch {
    return "";
  }
}

/** A line for each process, which starts with its id, state, parent and group. Nothing where there is no /proc. */
export function linesFromProc(): string[] | undefined {
  if (!isOn("linux") || !existsSync("/proc/self/stat")) return undefined;
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(statOf);
}

function isAbsent(target: number): boolean {
  try {
    return !process.kill(target, 0);
  } catch (error) {
    return errnoOf(error) === "ESRCH";
  }
}

/** A process that has ended stays as a zombie until its parent asks, which in a container may be never. */
const isZombie = (line: string): boolean => line.split(" ")[1] === "Z";

/** An id that was given out again reads as alive, which is the safe mistake. */
export function hasEnded(pid: number): boolean {
  // In this order, a zombie that is reaped between the two looks still reads as ended.
  return isZombie(statOf(String(pid))) || isAbsent(pid);
}

/** When a process started, in clock ticks since the boot. It tells the process from a later one with its id. Only with /proc. */
export function startOf(pid: number): string | undefined {
  return statOf(String(pid)).split(" ")[20];
}

export function groupHasEnded(leader: number): boolean {
  if (!platform().hasProcessGroups) return false;
  if (isAbsent(-leader)) return true;
  const members = linesFromProc()?.filter((line) => line.split(" ")[3] === String(leader)) ?? [];
  // Its last zombie may have been reaped since the first look.
  return members.length > 0 ? members.every(isZombie) : isAbsent(-leader);
}
