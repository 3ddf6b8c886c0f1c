// Runs the built binary under strace, which can kill it or fail a system call at an exact point.
import { spawnSync } from "node:child_process";
import type { TestContext } from "vitest";
import { BIN, type Sandbox } from "../support/sandbox.js";

/** Skips a test where strace cannot trace, except under CI, where that would hide the test for good. */
export function needStrace({ skip }: TestContext) {
  const probe = spawnSync("strace", ["-o", "/dev/null", "true"], { env: { PATH: "/usr/local/bin:/usr/bin:/bin" } });
  if (probe.status === 0) return;
  const reason = `This test needs strace, and the right to trace a child: ${probe.error?.message ?? probe.stderr}`;
  if (process.env.CI) throw new Error(reason);
  skip(reason);
}

/** Traces the main thread, which does all of the store's work. Gives each call with its paths. */
export function traced(box: Sandbox, flags: string[], args: string[]) {
  const log = box.path("../trace");
  // A code cache of its own, since another test that rewrote it would change the count of calls.
  const env = box.env({ env: { XDG_CACHE_HOME: box.path("../cache") } });
  const command = ["-y", "-o", log, ...flags, process.execPath, BIN, "--json", ...args];
  const result = spawnSync("strace", command, { cwd: box.dir, env, encoding: "utf8" });
  const lines = box.read(log).split("\n");
  return { ...result, calls: lines.filter((line) => /^\w+\(/.test(line)) };
}

export const CHANGING =
  "/^(open|creat|p?write|f?truncate|f(data)?sync|mkdir|rmdir|link|unlink|rename|f?ch(mod|own)|utime)";

export function nameOf(call: string) {
  return call.slice(0, call.indexOf("("));
}

export function changesState(call: string) {
  const changes = !call.startsWith("open") || /O_CREAT|O_TRUNC/.test(call);
  return changes && /^\w+\((AT_FDCWD[^,]*, )?[^,]*\/\.loopx/.test(call);
}
