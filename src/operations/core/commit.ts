// The one way in which an operation changes a project. A commit owns what follows from it, so no caller can forget
// a baseline, the closing checks or a notification.

import { existsSync } from "node:fs";
import type { Command, ResultOf } from "../../kernel/decide.js";
import type { Owed } from "../../kernel/owed.js";
import { owedAfter } from "../../kernel/owed.js";
import { type Event, type State, TABLES } from "../../kernel/state.js";
import { type Board, boardOf } from "../../kernel/todo/board.js";
import { takeTurnToPrune } from "../../system/checkpoints/stamp.js";
import { bestEffort } from "../../system/errors.js";
import { userPath } from "../../system/user-state.js";
import type { EarlierRuns } from "../goals/closing.js";
import type { Session } from "./session.js";
import type { Committed, Context } from "./transact.js";
import { lookAt, record, unlessRefused } from "./transact.js";

export interface CommitContext extends Context {
  /** What the closing checks need not run again. */
  earlier?: EarlierRuns;
  /** Changes the files as the command decided. It runs before any owed work, so that the closing checks see the result. */
  changeFiles?: (board: Board) => void | Promise<void>;
}

/** Starts the delivery of any notification that is due. A project with no target pays one failed stat. */
export async function notify(session: Session, board?: Board): Promise<void> {
  const folder = userPath("notify", { root: session.project.root, env: session.env });
  if (session.dryRun || !folder || !existsSync(folder)) return;
  await (await import("../notify/wake.js")).wake(session, board ?? (await lookAt(session)), folder);
}

/** Does one piece of owed work and records it. Gives the project as it then stands. */
export async function settle(
  session: Session,
  { work, goal }: Owed,
  { earlier, ...context }: CommitContext = {},
): Promise<Board> {
  const command =
    work === "baseline"
      ? await (await import("../goals/protected.js")).observeBaseline(session, goal)
      : await (await import("../goals/closing.js")).observeClosing(session, goal, earlier);
  const { board } = await record(session, command, context);
  await notify(session, board);
  return board;
}

/** Whether the events show that this user works in the project, which then joins their list of projects. */
function showsUse(events: readonly Event[]): boolean {
  return events.some(({ type }) => type === "goal_started" || type === "agent_registered" || type === "turn_claimed");
}

/** Old checkpoints are pruned once a day, after a claim, since turns are what makes them grow. */
async function pruneIfDue(session: Session, events: readonly Event[]): Promise<void> {
  if (!events.some(({ type }) => type === "turn_claimed")) return;
  await bestEffort(async () => {
    if (takeTurnToPrune(session.project.stateDir))
      await (await import("../checkpoints/prune.js")).pruneCheckpoints(session);
  });
}

/**
 * The later board, with any record that only the earlier one has. A record that a command finished has left the live
 * state by the next commit, but the command's result still describes it.
 */
function withRecordsOf(earlier: Board, later: Board): Board {
  const tables = TABLES.map((table) => [
    table,
    new Map<string, object>([...earlier.state[table], ...later.state[table]]),
  ]);
  return boardOf({ ...later, state: Object.fromEntries(tables) as State });
}

/** Commits a command and does the work that it leaves owed, or throws its refusal. Under `dryRun` it only decides. */
export async function commit<C extends Command>(
  session: Session,
  command: C,
  { changeFiles, ...context }: CommitContext = {},
): Promise<Committed<ResultOf<C>>> {
  const decided = await record(session, command, context);
  if (session.dryRun) return unlessRefused(decided);
  if (showsUse(decided.events))
    await (await import("../project/projects.js")).rememberProject(session.project.root, session.env);
  await notify(session, decided.board);
  const done = unlessRefused(decided);
  let owed = done.changed ? owedAfter(done.board) : [];
  if (done.changed && changeFiles) {
    await changeFiles(done.board);
    // It may have made a commit of its own, which has then done the owed work.
    if (owed.length > 0) owed = owedAfter({ ...(await lookAt(session)), now: done.board.now });
  }
  for (const work of owed) done.board = withRecordsOf(done.board, await settle(session, work, context));
  await pruneIfDue(session, decided.events);
  return done;
}
