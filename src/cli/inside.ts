// The commands that a sandbox may ask for. They are carried out with the person's rights, so a command is refused until
// it is known to start nothing outside a sandbox and to touch no file but through `callersFile`.
import type { Session } from "../operations/core/session.js";
import { refuseInSandbox } from "../operations/sandbox/callers-files.js";

const OFFERED = [
  ...["todo", "gate", "quota", "goal", "start-goal", "monitor", "effect", "note", "agent", "apply", "export"],
  ...["status", "diff", "undo", "graph", "logs", "history", "evidence-log", "review-packet", "report", "check"],
  ...["refresh-state", "doctor", "heartbeat-prompt", "hook", "mcp", "task-lease", "diagnose", "register-agent"],
  ...["research", "issue-fix", "office", "extension list", "extension call"],
];

export function refuseUnlessOffered(session: Session, name: string): void {
  if (!OFFERED.some((offered) => `${name} `.startsWith(`${offered} `)))
    refuseInSandbox(session, `"loopx ${name}"`, "Leave it to a person.");
}
