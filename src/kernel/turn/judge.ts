// Judging a writeback: what the turn changed, and whether that is progress or finishes its todo. Nothing here records.

import { sameClone } from "../checkouts/clone.js";
import { checkFailed } from "../goal/closure.js";
import { KEPT } from "../limits.js";
import { isLastLook } from "../lookup.js";
import { COMMAND, SAY } from "../messages.js";
import type { Checkout, Doubt, Evidence, EvidenceFile, Goal, StallCause, Todo, Turn, Usage } from "../model.js";
import { isAboutTests } from "../proof/doubts.js";
import { personOnly, Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import type { FileChange } from "../scope/scope.js";
import { boundsOf } from "../scope/scope.js";
import type { Work } from "../scope/work.js";
import { assess, proofFilesAmong } from "../scope/work.js";
import { patched } from "../state.js";
import { aheadOfStarter, boardOf, dependencyBlockers, gateBlocker } from "../todo/board.js";
import type { View } from "../transition.js";
import { listed } from "../words.js";
import type { CheckRun } from "./check.js";
import type { Claim } from "./claim.js";
import { evidenceDigest, type WorkersEnd, whyNoProgress } from "./progress.js";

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
  /** What the comparison with the baseline left in doubt. It is made only for a check that passed. */
  doubts?: Doubt[];
  /** Why the tests had to change. */
  testReason?: string;
  /** For a todo that has to be claimed first. */
  claim?: Pick<Claim, "checkpoint" | "manifestBlob" | "leftovers">;
  /** Set when the runner writes back for a worker that did not. */
  worker?: WorkersEnd;
}

function evidenceOf(view: View, todo: Todo, own: FileChange[], command: WriteBack): Evidence {
  const { revision, head } = view.checkout as Checkout;
  return patched<Evidence>(
    { revision, changed: own.slice(0, KEPT.changedPaths).map(({ path }) => path), changedCount: own.length },
    {
      machine: view.actor.machine,
      head,
      changedBlob: command.changedBlob,
      ...proofFilesAmong(own),
      files: command.evidenceFiles,
      text: command.evidenceText,
      check: command.check?.result.command === todo.check?.command ? command.check?.result : undefined,
    },
  );
}

/** Why a todo cannot be done on this evidence, or nothing if it can. */
export function whyNotDone(view: View, todo: Todo, evidence: Evidence, note: string | undefined): Refusal | undefined {
  if (isFinished(todo)) {
    return new Refusal(
      "todo_finished",
      `${todo.id} was ${todo.status} during this turn. The turn can still be written back.`,
      COMMAND.update,
    );
  }
  const board = boardOf(view);
  const blocker = gateBlocker(board, todo) ?? dependencyBlockers(board, todo)[0];
  if (blocker) return new Refusal(blocker.code, `It cannot be done yet. ${blocker.message}`, COMMAND.update);
  if (todo.proof !== undefined)
    return new Refusal("no_evidence", `${todo.id} is finished by "${todo.proof}", and by nothing else.`, todo.proof);
  // The writeback of an undo todo has seen for itself that the changes are gone.
  if (!todo.check && todo.origin === "undo") return undefined;
  if (!todo.check) {
    const shown = evidence.changedCount > 0 || evidence.files || evidence.text !== undefined || note !== undefined;
    const message = SAY.noEvidence(todo.id);
    return shown ? undefined : new Refusal("no_evidence", message);
  }
  if (!evidence.check)
    return new Refusal("check_failed", `The check of ${todo.id} changed while it ran.`, COMMAND.complete);
  if (evidence.check.outcome === "passed") return undefined;
  return checkFailed(
    evidence.check,
    `${todo.id} is not done. Mend it and complete again, or write back what you have.`,
    COMMAND.update,
  );
}

function refuseMisuse(view: View, turn: Turn, command: WriteBack): Refusal | undefined {
  if (!sameClone(turn, view.actor)) {
    const message = `${turn.id} was claimed in another clone, on ${turn.machine}. Write it back from there, or release it.`;
    return new Refusal("wrong_workspace", message);
  }
  if (turn.workspace !== view.actor.workspace) {
    return new Refusal(
      "wrong_workspace",
      `${turn.id} was claimed in the checkout "${turn.workspace}" (from the project's root). Write it back from there.`,
    );
  }
  if (command.status === "changes-requested" && !view.state.todos.get(turn.todo)?.reviews) {
    return new Refusal("usage", `${turn.todo} is not a review, so it cannot request changes.`);
  }
  return command.acceptScope ? personOnly(view.actor, "accept changes that are out of scope") : undefined;
}

/** A line for a message about changes out of scope, if a move of HEAD could explain them. */
export function headMoved({ checkout }: View, { work: { movedFrom } }: WriteBack): string {
  if (!movedFrom || !checkout?.head) return "";
  return `\nHEAD moved from ${movedFrom.slice(0, 8)} to ${checkout.head.slice(0, 8)}: a switch, pull or rebase may have caused them.`;
}

/** What a writeback's files and evidence show. */
export interface Findings {
  /** The changes that are the turn's own. */
  own: FileChange[];
  /** Paths out of scope that nobody has accepted. */
  violations: string[];
  evidence: Evidence;
  /** The caller says that the todo is done, or the runner may say so for its worker. */
  wantsDone: boolean;
  /** The turn did real work, so a stall that its expired lease raised was a false alarm. */
  worked: boolean;
  /** The turn added todos that stand for the objective, which is progress although no file changed. */
  planned: boolean;
}

/** A last look that adds more todos counts only if the work before it made progress, or it could add empty ones for ever. */
function hasPlanned(view: View, todo: Todo, { followUps = [] }: WriteBack): boolean {
  const goal = view.state.goals.get(todo.goal) as Goal;
  if (goal.starter !== todo.id || todo.everyMs) return false;
  const isFirstPlan = goal.finished.done + goal.finished.cancelled === 0;
  return (isFirstPlan || !goal.stalledTurns) && followUps.length + aheadOfStarter(boardOf(view), todo) > 0;
}

/**
 * The runner finishes a todo for its worker if the check failed at first and passes now, or if the worker's exit vouches.
 * A review or a last look is a judgement, which a worker that died has not given.
 */
export function asksForDone(
  { state }: Pick<View, "state">,
  todo: Todo,
  { status, worker }: Pick<WriteBack, "status" | "worker">,
  passed: boolean,
): boolean {
  if (worker?.died && (todo.reviews || isLastLook(state.goals.get(todo.goal) as Goal, todo))) return false;
  const proved = todo.origin === "undo" || (todo.passedAtFirst === false && passed);
  return status === "done" || Boolean(worker && (proved || worker.vouches));
}

/** Weakened tests go back to an agent that can read why, until it gives its reason. */
export function pushBack(turn: Turn, { doubts = [], testReason }: WriteBack): Refusal | undefined {
  const open = doubts.filter(isAboutTests);
  if (!turn.pushesBack || open.length === 0 || testReason !== undefined) return undefined;
  const message = SAY.proofWeakened(turn.todo, open.map((doubt) => doubt.message).join("\n"));
  return new Refusal("proof_weakened", message, COMMAND.diff(turn.todo));
}

export function examine(view: View, turn: Turn, command: WriteBack): Findings | Refusal {
  const misuse = refuseMisuse(view, turn, command);
  if (misuse) return misuse;
  const { status, worker } = command;
  const todo = view.state.todos.get(turn.todo) as Todo;
  const assessed = assess(view.state, turn, command.work);
  const violations = command.acceptScope ? [] : assessed.violations;
  if (violations.length > 0 && !worker && status !== "blocked") {
    const bounds = boundsOf(view.state.goals.get(todo.goal) as Goal, todo);
    const message = SAY.outOfScope(todo.id, listed(violations, 20), bounds, headMoved(view, command));
    return new Refusal("out_of_scope", message, COMMAND.showTodo(todo.id));
  }
  const evidence = evidenceOf(view, todo, assessed.own, command);
  const passed = evidence.check?.outcome === "passed";
  const wantsDone = asksForDone(view, todo, command, passed) && (status === "done" || violations.length === 0);
  const worked = wantsDone ? !todo.check || passed : !whyNoProgress(todo, evidence, false, worker);
  return { own: assessed.own, violations, evidence, wantsDone, worked, planned: hasPlanned(view, todo, command) };
}

/** How an accepted writeback counts. */
export interface Verdict {
  done: boolean;
  progress: boolean;
  /** Why the turn made no progress. */
  stalled?: StallCause;
  /** A recurring todo's round that only saw what the last one did costs no slot. */
  free: boolean;
}

/** `finishes` says that the writeback asks for the todo to be done, and that nothing stands in the way. */
export function verdictOn(
  todo: Todo,
  turn: Turn,
  { evidence, planned }: Findings,
  command: WriteBack,
  finishes: boolean,
): Verdict {
  // For a recurring todo, done means this round.
  const done = finishes && !todo.everyMs;
  const stalled =
    command.status === "changes-requested"
      ? undefined
      : pushBack(turn, command)
        ? "tests_weakened"
        : planned
          ? undefined
          : whyNoProgress(todo, evidence, done, command.worker);
  const free = Boolean(
    todo.everyMs && !turn.launched && evidence.files && evidenceDigest(evidence) === todo.lastEvidence,
  );
  return { done, progress: !free && !stalled, stalled, free };
}
