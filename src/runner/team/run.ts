// Several workers on one goal. One loop hands out turns and merges, until nothing more can start.
import { setTimeout as sleep } from "node:timers/promises";
import { mergeable } from "../../kernel/checkouts/merge.js";
import { SECOND_MS } from "../../kernel/limits.js";
import { findGoal, isEnded } from "../../kernel/lookup.js";
import type { GoalBranch } from "../../kernel/model.js";
import { count, listed } from "../../kernel/words.js";
import { commitsToMerge } from "../../operations/checkouts/result.js";
import { folderOf, removeWorktrees } from "../../operations/checkouts/worktrees.js";
import { commit, notify } from "../../operations/core/commit.js";
import { actingAs, type Session, warn } from "../../operations/core/session.js";
import { accepted, lookAt } from "../../operations/core/transact.js";
import { shouldRun } from "../../operations/status/should-run.js";
import { reconcileFirst } from "../../operations/turns/turns.js";
import { goalOf } from "../../operations/views/goal.js";
import { exitCodeOf } from "../../operations/views/packet.js";
import { asLoopxError, exitOnSignal } from "../../system/errors.js";
import { inert } from "../../system/text.js";
import type { Conduct } from "../conduct.js";
import type { Crew } from "../crew.js";
import { decideFor } from "../crew.js";
import { askToApprovePlan } from "../planning.js";
import { type RunResult, Tally } from "../tally.js";
import type { TurnReport } from "../turn.js";
import type { Team } from "./branches.js";
import { budgetFor, CLOSURE, createMember, isLeftAlone, nextFor, takeTurn } from "./member.js";
import { mergeTodo } from "./merge.js";
import { lockTeam, openTeam, recover, refuseWithoutCommit } from "./start.js";

interface TeamOptions extends Partial<Conduct>, Pick<GoalBranch, "setup" | "followsProject"> {
  crew: Crew;
  workers: number;
}

async function work(team: Team, options: TeamOptions, tally: Tally): Promise<void> {
  const { session } = team;
  const members = Array.from({ length: options.workers }, (_, index) => createMember(team, index + 1, team.crew));
  const running = new Set<Promise<void>>();
  const errors: unknown[] = [];
  const told = new Set<string>();
  const { starter = "none" } = goalOf(await lookAt(session), team.goalId);
  let [merging, endings, announced] = [false, 0, ""];
  const start = (task: Promise<void>, after: () => void): void => {
    const tracked: Promise<void> = task
      .catch((error: unknown) => {
        if (!tally.lostRace(error) && asLoopxError(error)?.code !== "interrupted") errors.push(error);
      })
      .finally(() => {
        after();
        endings++;
        running.delete(tracked);
      });
    running.add(tracked);
  };
  const record = (report: TurnReport): void => tally.record(session, report);
  const turnsLeft = (): number =>
    (options.turns ?? Infinity) - tally.totals.turns_run - members.filter((member) => member.busy).length;

  try {
    while (!session.signal()?.aborted && errors.length === 0) {
      const seen = endings;
      // A plan is whole only once the turn that makes it has ended.
      const isPlanning = team.held.has(starter);
      if (options.approvesPlan && !isPlanning) await askToApprovePlan(session, team.goalId);
      const { packet } = await decideFor(session, team.crew, turnsLeft() > 0, true);
      if (packet.reason === "reconcile_effect") await reconcileFirst(session, await lookAt(session));
      const board = await lookAt(session);
      await notify(session, board);
      // A turn or a merge ended while the state was being read, so the board may be out of date.
      if (seen !== endings) continue;
      const skipped = board.unfinished.filter(
        (todo) => todo.goal === team.goalId && isLeftAlone(todo) && !told.has(todo.id),
      );
      for (const { id } of skipped) told.add(id);
      if (skipped.length > 0)
        warn(
          session,
          `a team takes no todo that recurs or has a --workspace. Run ${listed(skipped.map(({ id }) => id))} without --workers.`,
        );
      const finished = mergeable(board, team.goalId).find(({ id }) => !team.held.has(id));
      if (finished && !merging && packet.decision !== "stop") {
        merging = true;
        start(mergeTodo(team, board, finished), () => {
          merging = false;
        });
      }
      for (const member of members) {
        const next =
          member.busy || turnsLeft() <= 0 || (options.approvesPlan && isPlanning)
            ? undefined
            : nextFor(team, member, members, board);
        if (next === undefined) continue;
        member.budgetUsd = budgetFor(team, members, board, turnsLeft());
        if (member.budgetUsd === 0) break;
        const todo = next === CLOSURE ? undefined : next;
        member.busy = true;
        team.held.add(todo?.id ?? CLOSURE);
        start(takeTurn(team, member, board, todo).then(record), () => {
          member.busy = false;
          team.held.delete(todo?.id ?? CLOSURE);
        });
      }
      options.working?.(running.size > 0);
      if (running.size === 0 && packet.reason !== "reconcile_effect") {
        if (!options.waitsThrough?.(packet) || turnsLeft() <= 0 || packet.decision === "stop") break;
        const why = packet.should_run ? "Nothing is ready that a team can take." : packet.message;
        const waiting = `waiting: ${why}${packet.gate ? `\n${packet.gate.id}  ${packet.gate.question}` : ""}\n`;
        if (announced !== `${packet.reason} ${packet.gate?.id}`) session.log(inert(waiting));
        announced = `${packet.reason} ${packet.gate?.id}`;
      } else announced = "";
      // A worker can add todos, and a person can answer, in the middle of a turn.
      const nap = new AbortController();
      await Promise.race([...running, sleep(SECOND_MS, undefined, { signal: nap.signal }).catch(() => {})]);
      nap.abort();
    }
  } finally {
    await Promise.all(running);
  }
  if (errors.length > 0) throw errors[0];
}

/** Removes the worktrees once no work is left. Until then they stay, so that the next run need not set them up. */
async function clearUp({ session, goalId, folder }: Team): Promise<void> {
  const board = await lookAt(session);
  if ([...board.unfinished, ...board.unmerged].some((todo) => todo.goal === goalId && !isLeftAlone(todo))) return;
  await removeWorktrees(session, folder, isEnded(goalOf(board, goalId)) ? "all" : "workers");
}

function sayWhereResultIs({ session, branch }: Team): void {
  const ahead = commitsToMerge(session, branch);
  session.log(
    ahead === 0
      ? `The branch ${branch.name} has nothing that your checkout lacks.\n`
      : `The result is on the branch ${branch.name} (${count(ahead, "commit")}). Your checkout is as you left it.\n  see it:   git diff HEAD...${branch.name}\n  take it:  git merge ${branch.name}\n`,
  );
}

export async function runTeam(caller: Session, options: TeamOptions): Promise<RunResult> {
  refuseWithoutCommit(caller);
  // The runner acts for its workers, so it has neither a person's rights nor its caller's turn.
  let session = actingAs(caller, { person: false, session: undefined, turn: undefined });
  const tally = new Tally();
  if (!session.dryRun && (await shouldRun(session, { poll: false })).decision !== "stop") {
    const goal = accepted(findGoal((await lookAt(session)).state, session.goalId));
    session = { ...session, goalId: goal.id };
    const folder = folderOf(session, goal.id);
    const unlock = await lockTeam(folder, goal.id);
    try {
      // The set-up runs before the first claim.
      const sandbox = options.crew.workers[0]?.sandbox;
      if (sandbox) await commit(session, { type: "setSandbox", goal: goal.id, sandbox });
      const team = await openTeam(session, goal, folder, options);
      await recover(team);
      await options.begun?.();
      await work(team, options, tally);
      // `go` ends with a summary of its own.
      if (!options.followsProject) sayWhereResultIs(team);
      await clearUp(team);
    } finally {
      await unlock().catch(() => {});
    }
  }
  const { packet } = await decideFor(session, options.crew, false, true);
  const signal = session.signal();
  const ordinary = tally.totals.turns_run === options.turns ? 0 : exitCodeOf(packet);
  return { ...packet, ...tally.totals, exit_code: signal?.aborted ? exitOnSignal(signal) : ordinary };
}
