// The writer's whole part in a notification: it sees that one is owed, and starts a process that outlives it.
import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { withoutCaller } from "../../hosts/identity.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Session } from "../core/session.js";
import { noticesOn } from "./notices.js";
import { isDue, readLedger, readTargets } from "./targets.js";

export async function wake({ project, env }: Session, board: Board, folder: string): Promise<void> {
  try {
    // A sandbox that cannot record a delivery leaves it to the next writer outside.
    accessSync(folder, constants.W_OK);
    const notices = noticesOn({ project }, board);
    if (!readTargets(folder).some((target) => isDue(target, readLedger(folder, target), notices))) return;
    const { spawn } = await import("node:child_process");
    const args = [join(__dirname, "launch.cjs"), "notify", "deliver", "--project", project.root];
    spawn(process.execPath, args, {
      cwd: project.root,
      env: withoutCaller(env),
      detached: true,
      stdio: "ignore",
      windowsHide: true,
    })
      .on("error", () => {})
      .unref();
  } catch {
    // The commit is already on disk, so a failure here must not fail the command. The next writer sends the
    // notification.
  }
}
