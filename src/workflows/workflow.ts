import type { Session } from "../operations/core/session.js";
import type { WorkflowHooks } from "../operations/core/workflow.js";
import type { Command } from "../terminal/command.js";

/**
 * A workflow's descriptor, which is the file workflow.ts in its folder. Every command loads every descriptor,
 * so a descriptor reaches the rest of its folder only through `import()`.
 */
export interface Workflow extends WorkflowHooks<Session> {
  /** The workflow's line in `loopx help --all`. */
  summary: string;
  /** The commands, whose first word is `name`. The build finds them by their file's name, commands.ts. */
  loadCommands(): Promise<{ commands: Command[] }>;
}
