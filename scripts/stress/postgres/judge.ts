// Adds to the journal's verdict what the clients' logs show by themselves.
import type { Commit } from "../../../src/store/store.js";
import { judge, type Verdict } from "../judge.js";
import { FREE_GOAL, LIMITED_GOALS, TURN_LIMIT } from "../plan.js";
import { type Acknowledged, type Entry, type Failed, IN_DOUBT } from "./plan.js";

export interface ClientsVerdict extends Verdict {
  faults: Verdict["faults"] & Record<"doneTwice" | "unfinished" | "keptThoughFailed", string[]>;
  acknowledged: number;
  failed: number;
  done: number;
}

export function judgeClients(commits: Commit[], entries: Entry[]): ClientsVerdict {
  const acknowledged = entries.filter((entry): entry is Acknowledged => "digest" in entry);
  const failed = entries.filter((entry): entry is Failed => "code" in entry);
  const verdict = judge(commits, acknowledged);
  const { faults } = verdict;
  const told = acknowledged.flatMap(({ done }) => done ?? []);
  const recorded = commits.flatMap(({ events }) => events.filter(({ type }) => type === "todo_done"));
  const repeated = (finished: { todo?: string }[]): string[] =>
    finished.map(({ todo }) => todo as string).filter((todo, n, all) => all.indexOf(todo) < n);
  const overspent = LIMITED_GOALS.filter((id) => told.filter(({ goal }) => goal === id).length > TURN_LIMIT);
  const written = new Set(commits.map(({ actor }) => actor.id));
  const todos = [...verdict.state.todos.values()];
  return {
    ...verdict,
    faults: {
      ...faults,
      unexplained: faults.unexplained.filter((stamp) => !failed.some((entry) => entry.stamp === stamp)),
      overspent: [...new Set([...faults.overspent, ...overspent])],
      doneTwice: [...new Set([...repeated(told), ...repeated(recorded)])],
      unfinished: todos.filter(({ goal, status }) => goal === FREE_GOAL && status !== "done").map(({ id }) => id),
      keptThoughFailed: failed
        .filter(({ stamp, code }) => code !== IN_DOUBT && written.has(stamp))
        .map(({ stamp }) => stamp),
    },
    acknowledged: acknowledged.length,
    failed: failed.length,
    done: todos.filter(({ status }) => status === "done").length,
  };
}
