// The live state, sorted as the page shows it, and a version that changes whenever that does.
import { setTimeout as sleep } from "node:timers/promises";
import { decideGoal } from "../../kernel/decision.js";
import { isEnded } from "../../kernel/lookup.js";
import type { Goal } from "../../kernel/model.js";
import { standingDoubts } from "../../kernel/proof/standing.js";
import type { Board } from "../../kernel/todo/board.js";
import { type Session, storeOf } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { forAnyone, type Question } from "../../operations/status/questions.js";
import { isAlive, runRecords } from "../../operations/status/runs.js";
import { packetFor } from "../../operations/status/should-run.js";
import { type ByClass, goalsInView, sortTodos, waitingIn } from "../../operations/status/status.js";
import { goalView, quotaView } from "../../operations/views/goal.js";
import { hasEarlierFlags } from "../../runner/go/flags.js";
import { sha256 } from "../../system/digest.js";
import type { Changes, Overview } from "../api.js";
import { holdupsIn } from "./holdups.js";
import type { WithSession } from "./projects.js";

const POLL_MS = 200;
const REDRAW_MS = 1000;
/**
 * Time alone can change the board, so it is computed again while a page waits. That work takes at most one part in this
 * many of a processor's time.
 */
const REDRAW_SHARE = 20;
const HOLD_MS = 25_000;

interface Picture
  extends Pick<Overview, "version" | "goals" | "decision" | "elsewhere" | "running" | "stopped" | "doubted"> {
  board: Board;
  /** The ids of the goals in view. */
  shown: Set<string>;
  columns: ByClass;
  questions: Question[];
  holdups: Question[];
}

async function latestCommit(session: Session): Promise<number> {
  return (await (await storeOf(session)).read()).seq;
}

/** A closing check that fails is work too, although it has no todo until a turn takes it on. */
function hasWorkLeft(board: Board, goal: Goal): boolean {
  if (goal.status !== "active") return false;
  return (
    board.unfinished.some((todo) => todo.goal === goal.id) || decideGoal(forAnyone(board), goal).decision === "repair"
  );
}

export async function pictureOf(session: Session): Promise<Picture> {
  // The commit's number is read before the board. A commit between the two reads then causes one more refresh, and is
  // never missed.
  const seq = await latestCommit(session);
  const board = await lookAt(session);
  const inView = goalsInView(session, board);
  const shown = new Set(inView.map((goal) => goal.id));
  const columns = sortTodos(board, shown).byClass;
  const runs = runRecords(session);
  const running = [...shown].filter((id) => runs.some((run) => run.goal === id && isAlive(run)));
  const questions = waitingIn(board, inView, runs);
  const holdups = holdupsIn(session, board, inView, runs);
  const others = [...board.state.goals.values()].filter((goal) => !shown.has(goal.id) && !isEnded(goal));
  const elsewhere = [...waitingIn(board, others, runs), ...holdupsIn(session, board, others, runs)].map(
    ({ goal_id, reason }) => ({ goal_id, reason }),
  );
  const goals = [...board.state.goals.values()]
    .sort((a, b) => Number(isEnded(a)) - Number(isEnded(b)))
    .map((goal) => ({ ...goalView(board, goal), quota: quotaView(board, goal) }));
  const stopped = inView
    .filter((goal) => !running.includes(goal.id) && hasWorkLeft(board, goal) && hasEarlierFlags(session, goal.id))
    .map(({ id }) => id);
  const doubted = inView.filter((goal) => standingDoubts(goal).length > 0).map(({ id }) => id);
  const { decision, reason, message } = packetFor(session, board);
  // The version also covers what can change without a commit. It leaves out messages, since they may hold a countdown.
  const outline = [
    [decision, reason, goals, elsewhere, running, stopped],
    Object.values(columns).map((todos) => todos.map((todo) => todo.id)),
    [...questions, ...holdups].map((question) => question.gate?.id ?? question.reason),
    board.openTurns.map((turn) => turn.id),
  ];
  const version = `${seq}-${sha256(JSON.stringify(outline)).slice(0, 12)}`;
  return {
    version,
    board,
    shown,
    columns,
    questions,
    holdups,
    elsewhere,
    running,
    stopped,
    doubted,
    goals,
    decision: { decision, reason, message },
  };
}

/** Answers once the version is no longer `since`, or after a while with the same one. */
export async function nextChange(use: WithSession, since: string | null, gone: AbortSignal): Promise<Changes> {
  const deadline = performance.now() + HOLD_MS;
  for (;;) {
    const started = performance.now();
    const { version } = await use(pictureOf);
    const now = performance.now();
    if (version !== since || now > deadline) return { version };
    const redrawAt = now + Math.min(HOLD_MS, Math.max(REDRAW_MS, (now - started) * REDRAW_SHARE));
    do {
      await sleep(POLL_MS);
      if (gone.aborted) return { version };
    } while (performance.now() < redrawAt && (await use(latestCommit)) === Number.parseInt(version, 10));
  }
}
