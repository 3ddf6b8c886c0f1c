// Each step of a study is a turn on one of its todos, so quota, pauses, gates and leases bind it like any work.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "../../kernel/decide.js";
import { callersTurn, refuseIfEnded } from "../../kernel/lookup.js";
import { personOnly, Refusal } from "../../kernel/refusal.js";
import { isFinished } from "../../kernel/retention.js";
import { commit } from "../../operations/core/commit.js";
import { type Session, warn } from "../../operations/core/session.js";
import { accepted, observeWorkspace, rehearse } from "../../operations/core/transact.js";
import { keepingLease } from "../../operations/turns/lease.js";
import { writeBack } from "../../operations/turns/writeback.js";
import { goalOf } from "../../operations/views/goal.js";
import { asLoopxError, refused } from "../../system/errors.js";
import { safeName } from "../../system/worktree.js";
import { BOARD_HINT, graphIn, type Loaded } from "./graph.js";
import type { Graph } from "./rules/model.js";
import { type HypothesisView, type StudyView, studyView } from "./view.js";

export interface StageResult {
  hypothesis: HypothesisView;
  study: StudyView;
}

export function isOpen({ board }: Loaded, id: string | undefined): id is string {
  const todo = board.state.todos.get(id ?? "");
  return todo !== undefined && !isFinished(todo);
}

/** Throws, before anything slow is run, unless the caller holds this todo or could claim it. */
export async function requireClaimable(session: Session, loaded: Loaded, todo: string | undefined): Promise<void> {
  const { board, study, need } = loaded;
  const goal = goalOf(board, study.goal);
  accepted(refuseIfEnded(goal));
  if (study.stopped) throw refused("study_stopped", `The study has stopped on its ${study.stopped}.`, BOARD_HINT);
  if (isOpen(loaded, todo)) {
    if (!(callersTurn(board, todo) instanceof Refusal)) return;
    await rehearse(session, { type: "claim", todo }, { need, checkout: await observeWorkspace(session) });
  } else if (goal.status === "paused") throw refused("goal_paused", `The goal ${goal.id} is paused.`, "loopx status");
  // A step whose todo has ended takes no claim, so no quota would limit it. Only a person may take such a step.
  else if (todo !== undefined)
    accepted(personOnly(session.actor, `take a step of a study whose todo ${todo} has ended`));
}

/** Keeps the caller's lease alive through a measurement, if it has one. */
export function inTurn<T>(session: Session, { board }: Loaded, work: () => Promise<T>): Promise<T> {
  const turn = callersTurn(board);
  return turn instanceof Refusal ? work() : keepingLease(session, turn, board.now, work);
}

export function resultOf(graph: Graph, id: string): StageResult {
  const study = studyView(graph);
  return { hypothesis: study.hypotheses.find((hypothesis) => hypothesis.id === id) as HypothesisView, study };
}

export async function commitStage(session: Session, loaded: Loaded, id: string, steps: Step[]): Promise<StageResult> {
  const { board } = await commit(session, { type: "batch", steps }, { need: loaded.need });
  return resultOf(graphIn(board, loaded.study.goal) as Graph, id);
}

/**
 * Writes the turn back with the hypothesis's record as its evidence. A rejection changes no file, but still counts as
 * progress.
 */
export async function endTurn(
  session: Session,
  loaded: Loaded,
  todo: string | undefined,
  hypothesis: HypothesisView,
): Promise<void> {
  if (session.dryRun || !isOpen(loaded, todo)) return;
  try {
    const folder = join(session.project.stateDir, "research");
    const file = join(folder, `${safeName(todo)}.json`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, `${JSON.stringify(hypothesis, null, 2)}\n`);
    const note = `${hypothesis.id} ${hypothesis.status}: ${hypothesis.outcome ?? hypothesis.text}`.slice(0, 1000);
    // The file is loopx's own, so it is read although a sandboxed caller could not name it.
    await writeBack({ ...session, inside: undefined }, { todoId: todo, status: "done", note, evidencePath: [file] });
  } catch (error) {
    const known = asLoopxError(error);
    if (!known) throw error;
    warn(session, `${hypothesis.id} is recorded, but ${todo} is still open: ${known.message}`);
  }
}
