// What the hooks remember between calls. It is no part of the history, and losing it only restarts a count.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { HookCall } from "../../../hosts/hooks/call.js";
import { MAX_CONTINUATIONS } from "../../../hosts/hooks/protocol.js";
import { DAY_MS } from "../../../kernel/limits.js";
import { sha256 } from "../../../system/digest.js";
import { errnoOf, unlessMissing } from "../../../system/errors.js";
import type { Session } from "../../core/session.js";

/** An agent that is told this often to go on, and neither claims nor writes back, is not going to. */
const MAX_IDLE_CONTINUATIONS = 3;
const KEEP_MS = 7 * DAY_MS;

function fileFor({ project }: Session, key: string): string {
  const folder = join(project.stateDir, "hooks");
  mkdirSync(folder, { recursive: true });
  return join(folder, sha256(key).slice(0, 24));
}

export function forgetOldSessions({ project }: Session): void {
  const folder = join(project.stateDir, "hooks");
  for (const name of unlessMissing(() => readdirSync(folder)) ?? []) {
    const file = join(folder, name);
    if ((statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - KEEP_MS) rmSync(file, { force: true });
  }
}

/** A host may deliver a call twice at once. The process that creates the call's file is the one that answers. */
export function isFirstDelivery(session: Session, event: string, { sessionId, delivery }: HookCall): boolean {
  if (delivery === undefined) return true;
  try {
    writeFileSync(fileFor(session, `${event}/${sessionId}/${delivery}`), "", { flag: "wx" });
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  }
}

/** Counts one continuation, if the caps allow it. `position` changes whenever the agent claims or writes back. */
export function takeContinuation(session: Session, call: HookCall, position: string): boolean {
  const file = fileFor(session, call.sessionId);
  const kept = call.followsUser ? undefined : unlessMissing(() => readFileSync(file, "utf8"));
  const [total = "0", idle = "0", lastPosition] = kept?.split("\n") ?? [];
  const counts = { total: Number(total) + 1, idle: lastPosition === position ? Number(idle) + 1 : 1 };
  writeFileSync(file, [counts.total, counts.idle, position].join("\n"));
  return counts.total <= MAX_CONTINUATIONS && counts.idle <= MAX_IDLE_CONTINUATIONS;
}
