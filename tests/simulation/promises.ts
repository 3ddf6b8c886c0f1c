// The promises, restated from records and commands alone. Nothing here imports a rule from the
// kernel, so a rule that is wrong cannot vouch for itself.
import type { Gate, Goal, Todo } from "../../src/kernel/model.js";
import { DAY, HOUR, MINUTE } from "../kernel/world.js";
import { scopeHolds } from "./scope.js";
import { type Checker, claimed, demand, hasEnded, type Step } from "./step.js";

function kernelRefuses(): Checker {
  const charges = new Map<string, { goal: string; at: number }>();
  return (step) => {
    const { before, after, actor, now, elapsed, checkout } = step;
    const turns = [...after.turns.values()];
    for (const { id, goal, slots, endedAt } of turns)
      if (slots && !charges.has(id))
        charges.set(id, {
          goal,
          at: elapsed - now + Math.min(now, endedAt ?? now, before.turns.get(id)?.leaseExpiresAt ?? now),
        });
    for (const todo of claimed(step)) {
      const { status, quota } = after.goals.get(todo.goal) as Goal;
      demand(["continue", "repair"].includes(step.said.decision), "1: no claim when should-run says no");
      demand(status === "active" && !todo.monitor, "1: only work of an active goal is claimed");
      demand(
        (todo.notBefore ?? 0) <= now && (before.todos.get(todo.id)?.dueAt ?? 0) <= now,
        "1: no claim before it is due",
      );
      for (const id of [todo.after ?? [], todo.reviews ?? []].flat()) {
        const dependency = before.todos.get(id);
        demand(dependency?.status === "done", "1: dependencies come first");
        if (dependency.monitor && dependency.pinRevision && id !== todo.reviews)
          demand(
            checkout.clean && dependency.polling?.head === checkout.head,
            "3: a pinned result counts for its commit alone",
          );
      }
      const wroteIt = turns.some((turn) => turn.todo === todo.reviews && turn.agent === actor.id && turn.evidence);
      demand(!wroteIt || after.todos.get(todo.reviews ?? "")?.everyMs, "1: nobody reviews their own work");
      const live = turns.filter((turn) => turn.status === "open");
      const workspace = after.turns.get(todo.turn ?? "")?.workspace;
      // The generated scopes are plain folders, so they overlap exactly when they are equal.
      const rivals = live.filter(
        (turn) =>
          turn.workspace === workspace && todo.scope && after.todos.get(turn.todo)?.scope?.[0] === todo.scope[0],
      );
      demand(rivals.length <= 1, "1: live scopes do not overlap in a workspace");
      const reserved = live.filter((turn) => turn.goal === todo.goal && !turn.slots).length;
      const paid = [...charges.values()].filter(({ goal }) => goal === todo.goal);
      const recent = paid.filter(({ at }) => at > elapsed - quota.windowMs);
      demand(recent.length + reserved <= (quota.slots ?? Infinity), "1: the window's slots bind");
      demand(paid.length + reserved <= (quota.maxTurns ?? Infinity), "1: the lifetime cap binds");
    }
  };
}

const neverTwice: Checker = ({ before, after }) => {
  const turns = [...after.turns.values()];
  const live = turns.filter((turn) => turn.status === "open");
  demand(new Set(live.map((turn) => turn.todo)).size === live.length, "2: one live turn a todo");
  demand(new Set(live.map((turn) => turn.agent)).size === live.length, "2: one live turn an agent");
  for (const goal of after.goals.values()) {
    const charged = turns.filter((turn) => turn.goal === goal.id && turn.slots).length;
    const billed = [...after.spends.values()].reduce(
      (sum, spend) => sum + (spend.goal === goal.id ? spend.slots : 0),
      0,
    );
    demand(goal.spent.turns === charged && billed === charged, "2: one charge a turn");
  }
  for (const turn of turns) {
    const was = before.turns.get(turn.id)?.status;
    if (was === "written_back" || was === "released" || was === "lost")
      demand(turn.status === was, "2: a turn ends once");
    if (turn.status === "written_back") demand(turn.slots === 1, "2: a writeback is charged");
  }
};

const doneIsProved: Checker = ({ before, after, command, checkout }) => {
  const todos = [...after.todos.values()];
  for (const todo of todos) {
    if (todo.status !== "done" || before.todos.get(todo.id)?.status === "done") continue;
    if (todo.monitor) {
      demand(
        command.type === "recordProbe" && command.result.outcome === "finished",
        "3: only its probe ends a monitor",
      );
      continue;
    }
    demand(command.type === "writeBack", "3: only a writeback finishes work");
    const result = command.check?.result;
    demand(
      !todo.check || (result?.outcome === "passed" && result.command === todo.check.command),
      "3: done needs its check to pass",
    );
    demand(Boolean(todo.verified) === Boolean(todo.check), "3: verified means checked");
    demand(
      after.turns.get(todo.turn ?? "")?.evidence?.revision === checkout.revision,
      "3: evidence names its revision",
    );
  }
  for (const goal of after.goals.values()) {
    const own = todos.filter((todo) => todo.goal === goal.id);
    const done = own.filter((todo) => todo.status === "done");
    demand(goal.finished.done === done.length, "3: the tally of done todos is true");
    if (goal.status !== "closed") continue;
    demand(own.every(hasEnded), "3: a closed goal has no open work");
    if (before.goals.get(goal.id)?.status === "closed") continue;
    const passed = command.type === "closeGoal" ? command.result?.passed : [];
    demand(
      [goal, ...done].every(({ check }) => !check || passed?.includes(check.command)),
      "3: closing runs the checks again",
    );
  }
};

/** Counts only turns that plainly did nothing, and forgives them at any hint of a new plan. */
function spendingStops(): Checker {
  const idle = new Map<string, Set<string>>();
  return (step) => {
    const { before, after, command, code, actor } = step;
    for (const turn of after.turns.values()) {
      if (turn.status === "open" || turn.status === "lost" || turn.status === before.turns.get(turn.id)?.status)
        continue;
      if (command.type === "interrupt" && turn.status === "released") continue;
      const reviewed = command.type === "writeBack" && command.status === "changes-requested";
      if (reviewed || (turn.evidence && turn.evidence.revision !== turn.revision)) idle.delete(turn.todo);
      else idle.set(turn.todo, (idle.get(turn.todo) ?? new Set<string>()).add(turn.id));
    }
    if (code === "ok") {
      if (
        command.type === "editTodo" ||
        command.type === "splitTodo" ||
        (command.type === "recordUndo" && actor.person)
      )
        idle.delete(command.todo);
      if (command.type === "addTodos") idle.delete(after.turns.get(after.agents.get(actor.id)?.turn ?? "")?.todo ?? "");
      if (command.type === "answerGate") for (const id of after.gates.get(command.gate)?.blocks ?? []) idle.delete(id);
    }
    for (const todo of claimed(step)) {
      const limit = after.goals.get(todo.goal)?.quota.stallLimit ?? Infinity;
      const earlier = [...(idle.get(todo.id) ?? [])].filter((id) => id !== todo.turn);
      demand(todo.everyMs || earlier.length <= limit, "4: idle turns end in a question");
    }
    for (const todo of after.todos.values()) {
      if (hasEnded(todo)) idle.delete(todo.id);
      if (todo.status === "blocked") demand(questionsOn(step, todo).length > 0, "4: a blocked todo has a question");
    }
    for (const turn of after.turns.values()) {
      const paidNow = turn.slots && !before.turns.get(turn.id)?.slots;
      if (paidNow && !turn.launched) demand(["writeBack", "release"].includes(command.type), "4: waiting is free");
    }
  };
}

function questionsOn({ after }: Step, todo: Todo): Gate[] {
  return [...after.gates.values()].filter(
    (gate) =>
      gate.status === "pending" && (gate.blocks.includes(todo.id) || (gate.blocksGoal && gate.goal === todo.goal)),
  );
}

function judgmentStaysHuman(): Checker {
  let grants: { gate: Gate; todo: string; revision?: string; at: number }[] = [];
  return (step) => {
    const { before, after, actor, command, code, now, checkout } = step;
    const covers = (todo: string | undefined, authority: string): boolean =>
      grants.some(
        ({ gate, ...grant }) =>
          grant.todo === todo &&
          gate.grants === authority &&
          now < grant.at + (gate.expiresMs ?? Infinity) &&
          (!gate.pinRevision || grant.revision === checkout.revision),
      );
    for (const todo of claimed(step)) {
      if (command.type === "claim") demand(questionsOn(step, todo).length === 0, "5: a pending gate blocks its todos");
      if (todo.needsApproval)
        demand(covers(todo.id, todo.needsApproval), `5: an approval covers the claim of ${todo.id}`);
    }
    if (command.type === "startEffect" && command.needsApproval) {
      const effect = after.effects.get(command.key);
      if (effect?.attempt !== before.effects.get(command.key)?.attempt)
        demand(
          covers(after.turns.get(effect?.turn ?? "")?.todo, command.needsApproval),
          "5: an approval covers the effect",
        );
    }
    if (command.type === "answerGate" && code === "ok") {
      demand(actor.person, "5: only a person answers");
      const gate = after.gates.get(command.gate);
      if (gate && command.verdict === "approved" && gate !== before.gates.get(gate.id))
        grants.push(...gate.blocks.map((todo) => ({ gate, todo, revision: command.revision, at: now })));
    }
    const edited = (id: string): boolean => String(before.todos.get(id)?.after) !== String(after.todos.get(id)?.after);
    grants = grants.filter(({ todo }) => !hasEnded(after.todos.get(todo)) && !edited(todo));
    for (const gate of after.gates.values()) {
      if (actor.person || before.gates.get(gate.id)?.status !== "pending" || gate.status === "pending") continue;
      const moot = !gate.blocksGoal && gate.blocks.every((id) => hasEnded(after.todos.get(id)));
      const settledBy: Record<string, string[]> = {
        effect: ["recordReceipt", "recordReadback"],
        probe_errors: ["recordProbe"],
        repairs: ["recordProbe"],
        stall: ["writeBack"],
      };
      demand(
        gate.status === "withdrawn" && (moot || settledBy[gate.kind]?.includes(command.type)),
        "5: a question waits for a person",
      );
    }
    for (const goal of after.goals.values()) {
      const was = before.goals.get(goal.id);
      if (!was || actor.person) continue;
      demand(goal.status === was.status || goal.status === "paused", "5: only a person resumes or ends a goal");
      demand((goal.quota.maxTurns ?? Infinity) <= (was.quota.maxTurns ?? Infinity), "5: only a person loosens a quota");
    }
  };
}

/** A refusal may record what time did to a lease, which can park its todo or charge its worker. */
const refusalsChangeNothing: Checker = ({ before, after, code, now }) => {
  const clockCaughtUp = before.counters.get("clock")?.earlier?.some((time) => time <= now + MINUTE);
  if (code === "ok" || clockCaughtUp) return;
  demand(after.turns.size === before.turns.size && after.todos.size === before.todos.size, "6: a refusal adds nothing");
  for (const was of before.turns.values()) {
    const turn = after.turns.get(was.id);
    demand(turn?.leaseExpiresAt === was.leaseExpiresAt, "6: a refusal moves no lease");
    if (was.status === "open" && was.leaseExpiresAt <= now) continue;
    demand(turn.status === was.status && turn.slots === was.slots, "6: a refusal ends and charges no turn");
  }
  for (const was of before.todos.values()) {
    const timedOut = after.turns.get(was.turn ?? "")?.status === "expired";
    const status = after.todos.get(was.id)?.status;
    demand(status === was.status || (timedOut && status === "blocked"), "6: a refusal changes no status");
  }
};

/** However the clock has jumped, nothing that loopx timed lies further ahead than twice its own length. */
const timeHeals: Checker = ({ after, now }) => {
  const isNear = (time: number | undefined, lengthMs: number): boolean => (time ?? 0) <= now + 2 * (lengthMs + MINUTE);
  for (const turn of after.turns.values())
    demand(turn.status !== "open" || isNear(turn.leaseExpiresAt, turn.leaseTtlMs), "7: a lease ends");
  for (const spend of after.spends.values()) demand(isNear(spend.at, 0), "7: a spend ages");
  for (const { status, timeoutAt } of after.effects.values())
    demand(status !== "running" || isNear(timeoutAt, HOUR), "7: an effect times out");
  for (const todo of after.todos.values())
    for (const time of hasEnded(todo) ? [] : [todo.dueAt, todo.probingUntil, todo.keptFor?.until])
      demand(isNear(time, DAY), "7: a todo comes due");
  for (const { rateLimit, holds = [] } of after.goals.values())
    for (const hold of [rateLimit, ...holds]) demand(isNear(hold?.until, DAY), "7: a hold ends");
};

/** Fresh checkers for one history. */
export function promises(): Checker[] {
  return [
    kernelRefuses(),
    neverTwice,
    doneIsProved,
    spendingStops(),
    judgmentStaysHuman(),
    refusalsChangeNothing,
    scopeHolds(),
    timeHeals,
  ];
}
