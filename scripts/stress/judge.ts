// Holds the writers' own logs against a replay of the journal. It uses none of the kernel's rules.
import type { Turn } from "../../src/kernel/model.js";
import { applyChange, emptyState, type State } from "../../src/kernel/state.js";
import type { Commit } from "../../src/store/store.js";
import { type Acknowledgement, digestOf, LIMITED_GOALS, TURN_LIMIT } from "./plan.js";

export interface Verdict {
  /** Every list is empty after a sound run. */
  faults: Record<"lost" | "doubled" | "unexplained" | "overspent" | "twoLiveTurns", string[]>;
  /** Commits whose writer was killed before it could log them. */
  unacknowledged: number;
  turns: number;
  leasesTakenOver: number;
  quotasFilled: number;
  state: State;
}

function replay(commits: Commit[]): { state: State; twoLiveTurns: string[] } {
  const state = emptyState();
  const twoLiveTurns: string[] = [];
  const latest = new Map<string, string>();
  // A lease that any commit has seen run out stays over, even if the clock is then set back.
  const running = new Set<string>();
  const ranOutAt = new Map<string, number>();
  for (const { events, at } of commits) {
    for (const id of running) {
      const { status, leaseExpiresAt } = state.turns.get(id) as Turn;
      if (leaseExpiresAt <= at) ranOutAt.set(id, leaseExpiresAt);
      if (status !== "open" && status !== "expired") running.delete(id);
    }
    for (const event of events) {
      if (event.type === "turn_claimed") {
        const rival = state.turns.get(latest.get(event.todo as string) ?? "");
        const handedBack = rival?.status === "written_back" || rival?.status === "released";
        const isLeased = rival && rival.leaseExpiresAt > at && ranOutAt.get(rival.id) !== rival.leaseExpiresAt;
        if (isLeased && !handedBack) twoLiveTurns.push(rival.todo);
        latest.set(event.todo as string, event.turn as string);
        running.add(event.turn as string);
      }
      for (const change of event.changes) applyChange(state, change);
    }
  }
  return { state, twoLiveTurns };
}

export function judge(commits: Commit[], acknowledgements: Acknowledgement[]): Verdict {
  const written = new Map<string, string>();
  const lastOfProcess = new Map<string, string>();
  const doubled: string[] = [];
  for (const { actor, events } of commits.filter((commit) => commit.actor.id.includes("/"))) {
    if (written.has(actor.id)) doubled.push(actor.id);
    written.set(actor.id, digestOf(events));
    lastOfProcess.set(actor.id.split("/")[0] as string, actor.id);
  }
  const lost = acknowledgements.filter(({ stamp, digest }) => written.get(stamp) !== digest).map(({ stamp }) => stamp);
  const logged = new Set(acknowledgements.map(({ stamp }) => stamp));
  const unacknowledged = [...written.keys()].filter((stamp) => !logged.has(stamp));
  // A kill can come between a commit and its log line, but only for the last commit of a process.
  const last = new Set(lastOfProcess.values());
  const unexplained = unacknowledged.filter((stamp) => !last.has(stamp));

  const { state, twoLiveTurns } = replay(commits);
  const turns = [...state.turns.values()];
  const cost = (turn: Turn): number => turn.slots ?? Number(turn.status === "open");
  const used = (goal: string): number => turns.reduce((sum, turn) => sum + (turn.goal === goal ? cost(turn) : 0), 0);
  return {
    faults: {
      lost,
      doubled,
      unexplained,
      overspent: LIMITED_GOALS.filter((id) => used(id) > TURN_LIMIT),
      twoLiveTurns,
    },
    unacknowledged: unacknowledged.length,
    turns: turns.length,
    leasesTakenOver: turns.filter((turn) => turn.status === "lost").length,
    quotasFilled: LIMITED_GOALS.filter((id) => used(id) === TURN_LIMIT).length,
    state,
  };
}
