import { spawn } from "node:child_process";
import { platform } from "./platform/platform.js";

/** A script that waits for its stdin to close, which means that loopx died, and then kills group $1 at time $2. */
const SCRIPT =
  'read _; while [ "$(date +%s)" -lt "$2" ] && kill -s 0 -- "-$1"; do sleep 0.2; done; kill -s KILL -- "-$1"';

/**
 * Ends a child's process group if loopx is killed first, at once or at `notBefore`. Otherwise a
 * worker would go on without a lease, and an effect could act after its readback had said no.
 * Returns a function that cancels the watchdog.
 */
export function watchOver(group: number | undefined, notBefore = 0): () => void {
  if (group === undefined || !platform().hasProcessGroups) return () => {};
  const watchdog = spawn(
    "/bin/sh",
    ["-c", SCRIPT, "loopx-watchdog", String(group), String(Math.floor(notBefore / 1000))],
    {
      detached: true,
      env: { PATH: "/usr/bin:/bin" },
      stdio: ["pipe", "ignore", "ignore"],
    },
  );
  watchdog.on("error", () => {}).stdin.on("error", () => {});
  return () => watchdog.kill("SIGKILL");
}
