// What to suggest where there is no goal yet.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { COMMAND } from "../../kernel/messages.js";
import type { Project } from "../../system/project.js";

export const PLAN_FILE = "loopx.yaml";

/** A plan's commands will be run, so the hint is to read it, not to apply it. */
export function firstStep({ workspace }: Project): string {
  return existsSync(join(workspace, PLAN_FILE)) ? "loopx apply --dry-run" : COMMAND.startGoal;
}
