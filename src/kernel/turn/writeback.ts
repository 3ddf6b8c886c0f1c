// Ending a turn with evidence, and deciding whether its todo is done.

import { noteSource, sameClone } from "../checkouts/clone.js";
import { awaitMerge } from "../checkouts/merge.js";
import { park } from "../gate/gate.js";
import { checkFailed } from "../goal/closure.js";
import { charge } from "../goal/quota.js";
import { DEFAULTS, KEPT, PATIENCE } from "../limits.js";
import { callersTurn, findTodo, isEnded, liveTurnOn } from "../lookup.js";
import type { Checkout, CheckResult, Evidence, EvidenceFile, Todo, Turn, Usage } from "../model.js";
import { personOnly, Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import { boundsOf, checkFilesAmong, type FileChange, testsAmong } from "../scope/scope.js";
import { acceptWork, assess, carryOver, type Work } from "../scope/work.js";
import { patched } from "../state.js";
import { insertTodo, notePlanChange } from "../todo/add.js";
import { boardOf, dependencyBlockers, gateBlocker } from "../todo/board.js";
import { finish, reopen } from "../todo/lifecycle.js";
import type { Transition, View } from "../transition.js";
import { brief, listed } from "../words.js";
import { type Claim, claim } from "./claim.js";
import { noteRun } from "./flaky.js";
import { countRound, countTurn, evidenceDigest, pardon, remember, whyNoProgress } from "./progress.js";

export interface CheckRun {
  result: CheckResult;
  /** Files that the check wrote and that the turn had not touched. */
  wrote?: FileChange[];
  /** The workspace's revision before it and after it. */
  revisions?: string[];
}

export interface WriteBack extends Usage {
  todo?: string;
  status?: "done" | "blocked" | "changes-requested";
  note?: string;
  evidenceText?: string;
  evidenceFiles?: EvidenceFile[];
  followUps?: string[];
  handoffTo?: string;
  acceptScope?: boolean;
  /** `movedFrom` is the commit that the work began on, if HEAD has left it. */
  work: Work & { movedFrom?: string };
  changedBlob?: string;
  /** Every file that differs from the commit, with its content id. */
  uncommitted?: [path: string, id: string][];
  check?: CheckRun;
  /** For a todo that has to be claimed first. */
  claim?: Pick<Claim, "manifestBlob" | "leftovers">;
  /** Set when the runner writes back for a worker that did not. */
  worker?: { died: boolean; vouches: boolean };
}

/** `todo complete ID` from a caller with no turn on that todo claims it first. */
export function claimsFirst(view: View, command: Pick<WriteBack, "todo" | "status">): boolean {
  if (command.todo === undefined || view.actor.turn !== undefined) return false;
  if (command.status !== "done" && command.status !== "changes-requested") return false;
  const own = callersTurn(view, command.todo);
  if (!(own instanceof Refusal)) return false;
  const todo = view.state.todos.get(command.todo);
  return own.code !== "lease_lost" || (todo !== undefined && !isFinished(todo) && !liveTurnOn(view.state, todo));
}

function evidenceOf(tx: Transition, todo: Todo, own: FileChange[], command: WriteBack): Evidence {
  const { revision, head } = tx.checkout as Checkout;
  const some = (paths: string[]): string[] | undefined =>
    paths.length > 0 ? paths.slice(0, KEPT.testPaths) : undefined;
  return patched<Evidence>(
    { revision, changed: own.slice(0, KEPT.changedPaths).map(({ path }) => path), changedCount: own.length },
    {
      machine: tx.actor.machine,
      head,
      changedBlob: command.changedBlob,
      testsChanged: some(testsAmong(own)),
      checkFilesChanged: some(checkFilesAmong([todo.check?.command, tx.goal(todo.goal).check?.command], own)),
      files: command.evidenceFiles,
      text: command.evidenceText,
      check: command.check?.result.command === todo.check?.command ? command.check?.result : undefined,
    },
  );
}

function whyNotDone(tx: Transition, todo: Todo, evidence: Evidence, note: string | undefined): Refusal | undefined {
  if (isFinished(todo)) {
    return new Refusal(
      "todo_finished",
      `${todo.id} was ${todo.status} during this turn. The turn can still be written back.`,
      "loopx todo update",
    );
  }
  const board = boardOf(tx);
  const blocker = gateBlocker(board, todo) ?? dependencyBlockers(board, todo)[0];
  if (blocker) return new Refusal(blocker.code, `It cannot be done yet. ${blocker.message}`, "loopx todo update");
  if (todo.proof !== undefined)
    return new Refusal("no_evidence", `${todo.id} is finished by "${todo.proof}", and by nothing else.`, todo.proof);
  // The writeback of an undo todo has seen for itself that the changes are gone.
  if (!todo.check && todo.origin === "undo") return undefined;
  if (!todo.check) {
    const shown = evidence.changedCount > 0 || evidence.files || evidence.text !== undefined || note !== undefined;
    const message = `${todo.id} has no check and no file changed, so say what shows that it is done, with --evidence-path, --evidence or --note.`;
    return shown ? undefined : new Refusal("no_evidence", message);
  }
  if (!evidence.check)
    return new Refusal("check_failed", `The check of ${todo.id} changed while it ran.`, "loopx todo complete");
  if (evidence.check.outcome === "passed") return undefined;
  return checkFailed(
    evidence.check,
    `${todo.id} is not done. Mend it and complete again, or write back what you have.`,
    "loopx todo update",
  );
}

/** A recurring todo watches something outside the files, so its check is meant to change its mind. */
function judged(tx: Transition, todo: Todo, { result, revisions }: CheckRun): CheckResult {
  return !todo.everyMs && noteRun(tx, todo.goal, result, revisions) ? { ...result, flaky: true } : result;
}

function observeCheck(tx: Transition, todo: Todo, check: CheckRun, turn?: Turn): CheckResult {
  const { outcome, summary } = check.result;
  tx.emit({
    type: outcome === "passed" ? "check_passed" : "check_failed",
    goal: todo.goal,
    todo: todo.id,
    turn: turn?.id,
    text: summary && brief(summary, 200),
    observed: true,
  });
  return judged(tx, todo, check);
}

/** Keeps what a check showed while its turn stays open, or with `todo`, when its failure let no turn open. */
export function recordCheck(
  tx: Transition,
  command: { check: CheckRun; first?: boolean; todo?: string },
): CheckResult | Refusal {
  if (command.todo !== undefined) {
    const unclaimed = findTodo(tx.state, command.todo);
    return unclaimed instanceof Refusal ? unclaimed : observeCheck(tx, unclaimed, command.check);
  }
  const turn = callersTurn(tx);
  if (turn instanceof Refusal) return turn;
  const { wrote = [] } = command.check;
  const result = observeCheck(tx, tx.todo(turn.todo), command.check, turn);
  const passed = result.outcome === "passed";
  tx.append(
    "turns",
    turn.id,
    "checkWrote",
    wrote.map(({ path, id }) => [path, id]),
  );
  const todo = tx.todo(turn.todo);
  if (todo.check?.command === result.command) {
    tx.patch("todos", todo.id, {
      lastCheck: result,
      passedAtFirst: command.first ? (todo.passedAtFirst ?? passed) : undefined,
    });
  }
  return result;
}

function refuseMisuse(tx: Transition, turn: Turn, command: WriteBack): Refusal | undefined {
  if (!sameClone(turn, tx.actor)) {
    const message = `${turn.id} was claimed in another clone, on ${turn.machine}. Write it back from there, or release it.`;
    return new Refusal("wrong_workspace", message);
  }
  if (turn.workspace !== tx.actor.workspace) {
    return new Refusal(
      "wrong_workspace",
      `${turn.id} was claimed in the checkout "${turn.workspace}" (from the project's root). Write it back from there.`,
    );
  }
  if (command.status === "changes-requested" && !tx.todo(turn.todo).reviews) {
    return new Refusal("usage", `${turn.todo} is not a review, so it cannot request changes.`);
  }
  return command.acceptScope ? personOnly(tx.actor, "accept changes that are out of scope") : undefined;
}

/** What plainly came with other commits is not in the work. This is said of the rest. */
function headMoved({ checkout }: View, { work: { movedFrom } }: WriteBack): string {
  if (!movedFrom || !checkout?.head) return "";
  return `\nHEAD moved from ${movedFrom.slice(0, 8)} to ${checkout.head.slice(0, 8)}: a switch, pull or rebase may have caused them.`;
}

export function writeBack(
  tx: Transition,
  command: WriteBack,
): { turn: string; todo: string; progress: boolean; followUps: string[] } | Refusal {
  const claimedNow = claimsFirst(tx, command);
  const claimed = claimedNow && claim(tx, { todo: command.todo, ...command.claim });
  if (claimed instanceof Refusal) return claimed;
  const turn = callersTurn(tx, command.todo);
  if (turn instanceof Refusal) return turn;
  const misuse = refuseMisuse(tx, turn, command);
  if (misuse) return misuse;

  const todo = tx.todo(turn.todo);
  const { own, violations } = assess(tx.state, turn, command.work);
  const strayed = violations.length > 0 && !command.acceptScope;
  const moved = headMoved(tx, command);
  if (strayed && !command.worker && command.status !== "blocked") {
    const message = `These changes are outside the scope of ${todo.id}, or protected: ${listed(violations, 20)} (${boundsOf(tx.goal(todo.goal), todo)}). Move or undo them, or ask a person with "todo update --status blocked --note WHY".${moved && `${moved} If so, ask in that way. A person who holds the turn keeps them with "todo update --accept-scope".`}`;
    return new Refusal("out_of_scope", message, `loopx todo show ${todo.id}`);
  }
  const evidence = evidenceOf(tx, todo, own, command);
  const cause = (done: boolean): ReturnType<typeof whyNoProgress> =>
    whyNoProgress(todo, evidence, done, command.worker?.died ?? false);
  const proved = todo.origin === "undo" || (todo.passedAtFirst === false && evidence.check?.outcome === "passed");
  const wantsDone =
    command.status === "done" || (!strayed && Boolean(command.worker && (proved || command.worker.vouches)));
  const lateProgress = wantsDone ? !todo.check || evidence.check?.outcome === "passed" : !cause(false);
  if (lateProgress) pardon(tx, turn);
  const notDone = wantsDone ? whyNotDone(tx, tx.todo(todo.id), evidence, command.note) : undefined;
  if (notDone && !command.worker) {
    if (claimedNow)
      return new Refusal(notDone.code, notDone.message.split("\n")[0] as string, `loopx todo claim ${todo.id}`);
    if (notDone.code !== "check_failed" || !command.check) return notDone;
    const seen = recordCheck(tx, { check: command.check });
    const told =
      evidence.check && !(seen instanceof Refusal) && whyNotDone(tx, todo, { ...evidence, check: seen }, command.note);
    return (told || notDone).keepingObservations();
  }

  // For a recurring todo, done means this round.
  const done = wantsDone && !notDone && !todo.everyMs;
  const stalled = command.status === "changes-requested" ? undefined : cause(done);
  const unchangedPoll =
    todo.everyMs && !turn.launched && evidence.files && evidenceDigest(evidence) === todo.lastEvidence;
  const progress = todo.everyMs ? !unchangedPoll && !stalled : !stalled;
  tx.emit({
    type: done ? "todo_done" : "turn_written_back",
    goal: turn.goal,
    todo: todo.id,
    turn: turn.id,
    text: command.note,
  });
  if (evidence.check && command.check) evidence.check = judged(tx, todo, command.check);
  tx.patch("turns", turn.id, {
    status: "written_back",
    endedAt: tx.now,
    progress,
    note: command.note,
    evidence,
    checkWrote: null,
    peerScope: null,
  });
  if (tx.state.agents.has(turn.agent)) tx.patch("agents", turn.agent, { writtenTurn: turn.id, seenAt: tx.now });
  charge(tx, turn.id, { slots: unchangedPoll ? 0 : 1, tokens: command.tokens, costUsd: command.costUsd });
  if (turn.launched) tx.patch("goals", turn.goal, { rateLimit: null });
  if (strayed) carryOver(tx, turn, command.work);
  else acceptWork(tx, turn, command.work, own);
  tx.include("todos", todo.id, "authors", todo.everyMs ? [] : [turn.agent]);
  if (command.note !== undefined) tx.append("todos", todo.id, "notes", [command.note], todo.everyMs && KEPT.notes);
  tx.patch("todos", todo.id, {
    lastCheck: evidence.check,
    keptFor: command.handoffTo ? { agent: command.handoffTo, until: tx.now + turn.leaseTtlMs } : undefined,
  });
  if (!command.handoffTo) keepForAuthor(tx, turn, todo.id);
  if (!isFinished(todo) && !todo.everyMs) noteSource(tx, todo, own, command.uncommitted);
  if (done) finish(tx, todo.id, "done", todo.check !== undefined || todo.verified);
  else if (!isFinished(todo)) remember(tx, todo, evidence);
  if (done) awaitMerge(tx, turn);

  const texts = isEnded(tx.goal(turn.goal)) ? [] : (command.followUps ?? []);
  const followUps = texts.map((text) => insertTodo(tx, turn.goal, { text }, tx.actor.person ? "person" : "agent"));
  if (followUps.length > 0) notePlanChange(tx, todo.id, followUps.length);
  if (!isFinished(tx.todo(todo.id))) raiseQuestions(tx, todo, command, strayed ? violations : []);
  if (command.status === "changes-requested") keepForAuthor(tx, turn, todo.reviews as string);
  countRound(tx, todo, Boolean(command.worker?.died || (evidence.check && evidence.check.outcome !== "passed")));
  countTurn(tx, turn, stalled);
  return { turn: turn.id, todo: todo.id, progress, followUps };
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

function raiseQuestions(tx: Transition, todo: Todo, command: WriteBack, violations: string[]): void {
  const { status, note } = command;
  if (violations.length > 0) {
    const why = note === undefined ? "" : `\nThe worker says: ${note}`;
    const question = `${todo.id} changed files outside its scope, or protected ones: ${listed(violations, 20)}.${why}\nApprove to keep these changes, or answer to have them undone.${headMoved(tx, command)}`;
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
  else tx.append("todos", reviewed.id, "notes", [note]);
  if (rounds >= PATIENCE.reviewRounds) {
    park(
      tx,
      tx.todo(reviewed.id),
      "review",
      `${review.id} has requested changes to ${reviewed.id} ${rounds} times. Answer with what the next round should do, or cancel ${review.id} to accept the work without it. The latest findings: ${findings}`,
    );
  }
}
