// Recording a writeback, once judge.ts has said what it shows.

import { noteSource } from "../checkouts/clone.js";
import { awaitMerge } from "../checkouts/merge.js";
import { park } from "../gate/gate.js";
import { addNoteTo } from "../gate/remarks.js";
import { charge } from "../goal/quota.js";
import { DEFAULTS, KEPT, PATIENCE } from "../limits.js";
import { callersTurn, isEnded, liveTurnOn } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Evidence, Todo, Turn } from "../model.js";
import { recordRuns } from "../proof/doubts.js";
import { Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import { recordWork } from "../scope/work.js";
import { insertTodo, notePlanChange } from "../todo/add.js";
import { boardOf } from "../todo/board.js";
import { finish, lookAgainAfter, reopen } from "../todo/lifecycle.js";
import type { Transition, View } from "../transition.js";
import { listed } from "../words.js";
import { recordCheck, withFlakiness } from "./check.js";
import { claim } from "./claim.js";
import { forgetTrouble } from "./holds.js";
import type { Findings, Verdict, WriteBack } from "./judge.js";
import { examine, headMoved, pushBack, verdictOn, whyNotDone } from "./judge.js";
import { countRound, countTurn, recordSeen, withdrawStallQuestions } from "./progress.js";

/** `todo complete ID` from a caller with no turn on that todo claims it first. */
export function claimsFirst(view: View, command: Pick<WriteBack, "todo" | "status">): boolean {
  if (command.todo === undefined || view.actor.turn !== undefined) return false;
  if (command.status !== "done" && command.status !== "changes-requested") return false;
  const own = callersTurn(view, command.todo);
  if (!(own instanceof Refusal)) return false;
  const todo = view.state.todos.get(command.todo);
  return own.code !== "lease_lost" || (todo !== undefined && !isFinished(todo) && !liveTurnOn(view.state, todo));
}

export interface WrittenBack {
  turn: string;
  todo: string;
  progress: boolean;
  followUps: string[];
}

export function writeBack(tx: Transition, command: WriteBack): WrittenBack | Refusal {
  const claimed = claimsFirst(tx, command) && claim(tx, { todo: command.todo, ...command.claim });
  if (claimed instanceof Refusal) return claimed;
  const turn = callersTurn(tx, command.todo);
  if (turn instanceof Refusal) return turn;
  const todo = tx.todo(turn.todo);
  const findings = examine(tx, turn, command);
  if (findings instanceof Refusal) return findings;
  const { evidence, wantsDone } = findings;
  // First, since such a question would itself keep the todo from being done.
  if (findings.worked) withdrawStallQuestions(tx, turn);
  const notDone = wantsDone
    ? (whyNotDone(tx, tx.todo(todo.id), evidence, command.note) ?? pushBack(turn, command))
    : undefined;
  // The runner's writeback is never refused for this: it becomes an update.
  if (notDone && !command.worker) {
    if (claimed && notDone.code === "proof_weakened") return notDone;
    if (!claimed) return refusalKeepingCheck(tx, todo, evidence, command, notDone);
    return new Refusal(notDone.code, notDone.message.split("\n")[0] as string, COMMAND.claimTodo(todo.id));
  }
  const verdict = verdictOn(todo, turn, findings, command, wantsDone && !notDone);
  recordTurn(tx, turn, todo, command, findings, verdict);
  recordTodo(tx, turn, todo, command, findings, verdict);
  const followUps = addFollowUps(tx, turn, command.followUps);
  if (!isFinished(tx.todo(todo.id))) raiseQuestions(tx, turn, todo, command, findings.violations);
  if (command.status === "changes-requested") keepForAuthor(tx, turn, todo.reviews as string);
  countRound(tx, todo, Boolean(command.worker?.died || (evidence.check && evidence.check.outcome !== "passed")));
  countTurn(tx, turn, verdict.stalled);
  // Only `go` takes the extra turn unasked. A script that finishes a todo expects to close the goal next.
  if (verdict.done && turn.looksAgain) lookAgainAfter(tx, todo);
  return { turn: turn.id, todo: todo.id, progress: verdict.progress, followUps };
}

/** The turn stays open. A failed check is recorded all the same, and the refusal then says if it is flaky. */
function refusalKeepingCheck(
  tx: Transition,
  todo: Todo,
  evidence: Evidence,
  command: WriteBack,
  refusal: Refusal,
): Refusal {
  if (!command.check || (refusal.code !== "check_failed" && refusal.code !== "proof_weakened")) return refusal;
  const check = recordCheck(tx, { check: command.check });
  const informed =
    evidence.check && !(check instanceof Refusal) && whyNotDone(tx, todo, { ...evidence, check }, command.note);
  return (informed || refusal).keepingObservations();
}

/** Ends the turn with its evidence, and charges it. */
function recordTurn(
  tx: Transition,
  turn: Turn,
  todo: Todo,
  command: WriteBack,
  findings: Findings,
  verdict: Verdict,
): void {
  const { note, tokens, costUsd } = command;
  const { evidence } = findings;
  const type = verdict.done ? "todo_done" : "turn_written_back";
  tx.emit({ type, goal: turn.goal, todo: todo.id, turn: turn.id, text: note });
  if (evidence.check && command.check) evidence.check = withFlakiness(tx, todo, command.check);
  tx.patch("turns", turn.id, {
    status: "written_back",
    endedAt: tx.now,
    progress: verdict.progress,
    note,
    evidence,
    checkWrote: null,
    peerScope: null,
  });
  if (tx.state.agents.has(turn.agent)) tx.patch("agents", turn.agent, { writtenTurn: turn.id, seenAt: tx.now });
  charge(tx, turn.id, { slots: verdict.free ? 0 : 1, tokens, costUsd });
  if (turn.launched) forgetTrouble(tx, turn);
  recordWork(
    tx,
    turn,
    { ...command.work, seen: command.check?.left ?? command.work.seen },
    findings.violations.length === 0,
  );
  recordRuns(tx, turn.goal, command.check?.runs);
  tx.append("turns", turn.id, "checkRewrote", command.check?.rewrote ?? []);
}

/** Leaves on the todo what its next turn needs, or finishes it. */
function recordTodo(
  tx: Transition,
  turn: Turn,
  todo: Todo,
  command: WriteBack,
  { own, evidence }: Findings,
  { done }: Verdict,
): void {
  const { note, handoffTo, doubts = [], testReason } = command;
  if (testReason !== undefined)
    tx.append("goals", todo.goal, "testReasons", [{ todo: todo.id, why: testReason }], KEPT.notes);
  if (!isFinished(todo)) tx.patch("todos", todo.id, { doubts: doubts.length > 0 ? doubts : null, testReason });
  tx.include("todos", todo.id, "authors", todo.everyMs ? [] : [turn.agent]);
  addNoteTo(tx, todo.id, note);
  tx.patch("todos", todo.id, {
    lastCheck: evidence.check,
    keptFor: handoffTo ? { agent: handoffTo, until: tx.now + turn.leaseTtlMs } : undefined,
  });
  if (!handoffTo) keepForAuthor(tx, turn, todo.id);
  if (!isFinished(todo) && !todo.everyMs) noteSource(tx, todo, own, command.uncommitted);
  if (done) {
    finish(
      tx,
      todo.id,
      "done",
      (todo.check !== undefined || todo.verified) && !command.work.uncompared && doubts.length === 0,
    );
    awaitMerge(tx, turn);
  } else if (!isFinished(todo)) recordSeen(tx, todo, evidence);
}

function addFollowUps(tx: Transition, turn: Turn, texts: string[] = []): string[] {
  if (isEnded(tx.goal(turn.goal))) return [];
  const added = texts.map((text) => insertTodo(tx, turn.goal, { text }, tx.actor.person ? "person" : "agent"));
  if (added.length > 0) notePlanChange(tx, turn.todo, added.length);
  return added;
}

/**
 * Nobody watches which todo a runner takes. If two of them took turns on one that is to be reviewed, neither could
 * review it. A team needs no such care, since its reviewers have names of their own.
 */
function keepForAuthor(tx: Transition, turn: Turn, id: string): void {
  if (!turn.launched || turn.team) return;
  const todo = tx.todo(id);
  const agent = id === turn.todo ? turn.agent : todo.authors?.at(-1);
  if (agent !== undefined && !isFinished(todo) && boardOf(tx).reviewsOf.has(id))
    tx.patch("todos", id, { keptFor: { agent, until: tx.now + DEFAULTS.leaseTtlMs } });
}

function raiseQuestions(tx: Transition, turn: Turn, todo: Todo, command: WriteBack, violations: string[]): void {
  const { status, note } = command;
  if (violations.length > 0) {
    const why = note === undefined ? "" : `\nThe worker says: ${note}`;
    // An answer takes files back only in loopx's own worktrees.
    const without = turn.team
      ? " without them."
      : `. An answer leaves them in place, and "${COMMAND.undoStrays(todo.id)}" takes them back.`;
    const question = `${todo.id} changed files outside its scope, or protected ones: ${listed(violations, 20)}.${why}\nApprove to keep these changes. Reject to have them taken back and the todo cancelled, or answer to have the work go on${without}${headMoved(tx, command)}`;
    park(tx, todo, "scope", question);
  } else if (status === "blocked") park(tx, todo, "parked", note as string);
  else if (status === "changes-requested") requestChanges(tx, todo, note as string);
}

function requestChanges(tx: Transition, review: Todo, findings: string): void {
  const reviewed = tx.todo(review.reviews as string);
  const rounds = (review.reviewRounds ?? 0) + 1;
  tx.patch("todos", review.id, { reviewRounds: rounds });
  const note = `Review ${review.id} requests changes: ${findings}`;
  if (isFinished(reviewed)) reopen(tx, reviewed, note);
  else addNoteTo(tx, reviewed.id, note);
  if (rounds >= PATIENCE.reviewRounds) {
    park(
      tx,
      tx.todo(reviewed.id),
      "review",
      `${review.id} has requested changes to ${reviewed.id} ${rounds} times. Answer with what the next round should do, or cancel ${review.id} to accept the work without it. The latest findings: ${findings}`,
    );
  }
}
