// Holds the history against the six promises, the callers' log, and what checks and effects left behind.
// It uses none of the kernel's rules.
import type { Todo, Turn } from "../../src/kernel/model.js";
import { applyChange, emptyState, type State } from "../../src/kernel/state.js";
import type { Commit } from "../../src/store/store.js";
import { judge } from "../stress/judge.js";
import { DAILY_SLOTS, GOAL, type World } from "./world.js";

const DAY_MS = 86_400_000;

/** Faults that show only in the order of events. */
function replay(commits: Commit[]): Record<"quota" | "charges" | "stalls" | "gates", string[]> {
  const found = { quota: [] as string[], charges: [] as string[], stalls: [] as string[], gates: [] as string[] };
  const state = emptyState();
  const idle = new Map<string, number>();
  const counted = new Set<string>();
  const settled = new Set<string | undefined>();
  let recent: { id: string; at: number }[] = [];
  for (const { events, at, actor } of commits) {
    for (const { type, todo = "", turn = "", gate = "", changes } of events) {
      const wasPending = state.gates.get(gate)?.status === "pending";
      for (const change of changes) applyChange(state, change);
      if (wasPending && /approved|rejected|answered/.test(state.gates.get(gate)?.status ?? "") && !actor.person)
        found.gates.push(`${gate} was decided by ${actor.id}`);
      if (type === "turn_settled" && settled.has(turn)) found.charges.push(`${turn} was settled twice`);
      if (type === "turn_settled") settled.add(turn);
      const record = state.turns.get(turn);
      if (record?.status === "written_back" && !counted.has(turn)) {
        counted.add(turn);
        idle.set(record.todo, record.progress ? 0 : (idle.get(record.todo) ?? 0) + 1);
      }
      if (type !== "turn_claimed" || record?.goal !== GOAL) continue;
      if ((idle.get(todo) ?? 0) >= 4) found.stalls.push(`${turn} followed four idle turns on ${todo}`);
      const gates = [...state.gates.values()].filter(({ blocks }) => blocks.includes(todo));
      const needed = state.todos.get(todo)?.needsApproval;
      const granted = gates.some(({ status, grants }) => status === "approved" && grants === needed);
      if (gates.some(({ status }) => status === "pending") || (needed && !granted))
        found.gates.push(`${turn} went past a gate`);
      recent = recent.filter((claim) => claim.at > at - DAY_MS);
      if (recent.reduce((sum, { id }) => sum + (state.turns.get(id)?.slots ?? 0), 0) >= DAILY_SLOTS)
        found.quota.push(`${turn} was claimed past the quota`);
      recent.push({ id: turn, at });
    }
  }
  return found;
}

export function judgePromises(commits: Commit[], world: World): { faults: Record<string, string[]>; state: State } {
  const { state, faults } = judge(commits, []);
  const ordered = replay(commits);
  const { told, allowed } = world;
  const turns = [...state.turns.values()];
  const todos = [...state.todos.values()];
  const ran = world.lines("effects");
  const proved = new Set(world.lines("proved"));
  const isProved = (todo: Todo): boolean => {
    const { evidence, revision } = state.turns.get(todo.turn ?? "") as Turn;
    // The check cannot pass on what was claimed, so its result has to name a later revision.
    return proved.has(todo.id) && evidence?.check?.outcome === "passed" && evidence.revision !== revision;
  };
  // The script knows that these never advance. Their first failure is news, which gives them a fifth turn.
  const overworked = ({ id }: Todo): boolean =>
    id.startsWith("stuck") && turns.filter(({ todo, status }) => todo === id && status === "written_back").length > 5;
  const ids = (records: { id: string }[]): string[] => records.map(({ id }) => id);
  return {
    state,
    faults: {
      "1. The kernel refuses": [...allowed.claim, ...ordered.quota],
      "2. Never twice": [
        ...faults.twoLiveTurns,
        ...ordered.charges,
        ...ids(turns.filter(({ slots = 0 }) => slots > 1)),
        ...ran.filter((key, index) => ran.indexOf(key) !== index),
      ],
      "3. Done is proved": [
        ...allowed.done,
        ...ids(todos.filter((todo) => todo.status === "done" && todo.check && !isProved(todo))),
      ],
      "4. No useful change, no more spending": [...ordered.stalls, ...ids(todos.filter(overworked))],
      "5. Judgment stays human": [...allowed.approval, ...ordered.gates],
      "6. Exit 0 means it is on disk": [
        ...told.claimed.filter((id) => !state.turns.has(id)),
        ...told.writtenBack.filter((id) => state.turns.get(id)?.status !== "written_back"),
        ...told.applied.filter((key) => state.effects.get(key)?.status !== "applied" || !ran.includes(key)),
      ],
    },
  };
}
