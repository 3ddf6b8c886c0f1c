// What the page may change. Each action is an operation, which checks its own input.
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { undo } from "../../operations/checkpoints/undo.js";
import type { Session } from "../../operations/core/session.js";
import { deliver } from "../../operations/deliver/deliver.js";
import { answerGate, approveGate, rejectGate } from "../../operations/gates/gates.js";
import { closeGoal, pauseGoal, resumeGoal } from "../../operations/goals/goals.js";
import { setQuota } from "../../operations/goals/quota.js";
import { addTodo, cancelTodo, editTodo, reopenTodo } from "../../operations/todos/todos.js";
import { releaseTodo } from "../../operations/turns/turns.js";
import { go } from "../../runner/go/go.js";
import { stop } from "../../runner/registry.js";
import { usageError } from "../../system/errors.js";
import type { Acted, Action, ActionName } from "../api.js";
import { HttpError } from "./guard.js";

const MAX_BODY_BYTES = 256 * 1024;
const MAX_KEY_CHARS = 128;
const KEPT_KEYS = 200;

const ACTIONS: Record<ActionName, (session: Session, input: never) => Promise<object>> = {
  approveGate,
  rejectGate,
  answerGate,
  addTodo,
  pauseGoal,
  resumeGoal,
  closeGoal,
  setQuota,
  releaseTodo,
  editTodo,
  cancelTodo,
  reopenTodo,
  undo,
  deliver,
  stop,
  // The page names no worker and no flag: the run has those that the goal last had.
  go: (session) => go({ ...session, log: () => {} }, { detach: true }),
};

async function readAction(request: IncomingMessage): Promise<Action> {
  // Node reads no more than the stated length, so checking it bounds the body.
  const length = request.headers["content-length"];
  if (length === undefined) throw new HttpError(411, "usage", "An action needs a Content-Length.");
  if (Number(length) > MAX_BODY_BYTES)
    throw new HttpError(413, "limit_exceeded", `An action is at most ${MAX_BODY_BYTES / 1024} KiB.`);
  const body = await json(request).catch(() => {
    throw usageError("An action is a JSON object.");
  });
  const { action, input = {}, key } = (body ?? {}) as Partial<Action>;
  if (typeof action !== "string" || !Object.hasOwn(ACTIONS, action))
    throw usageError(`"action" is one of ${Object.keys(ACTIONS).join(", ")}.`);
  if (typeof input !== "object" || input === null || Array.isArray(input)) throw usageError('"input" is an object.');
  if (key !== undefined && (typeof key !== "string" || key.length > MAX_KEY_CHARS))
    throw usageError(`"key" is text of at most ${MAX_KEY_CHARS} characters.`);
  return { action, input, key };
}

async function run(session: Session, { action, input }: Action): Promise<Acted> {
  const warnings: string[] = [];
  return { ...(await ACTIONS[action]({ ...session, warnings }, input as never)), warnings };
}

/** The latest actions that are running or have succeeded, by their keys, oldest first. */
const taken = new Map<string, Promise<Acted>>();

function runOnce(session: Session, action: Action, key: string): Promise<Acted> {
  const earlier = taken.get(key);
  if (earlier)
    return earlier.then((acted) => ({
      ...acted,
      warnings: [...acted.warnings, "the first try had arrived, so nothing was done again."],
    }));
  const acting = run(session, action);
  taken.set(key, acting);
  acting.catch(() => taken.delete(key));
  for (const old of [...taken.keys()].slice(0, -KEPT_KEYS)) taken.delete(old);
  return acting;
}

export async function act(session: Session, request: IncomingMessage): Promise<Acted> {
  if (!session.actor.person) {
    const message = "An agent started this dashboard, so it is read-only. A person can start one that takes answers.";
    throw new HttpError(403, "read_only", message);
  }
  const action = await readAction(request);
  return action.key === undefined ? run(session, action) : runOnce(session, action, action.key);
}
