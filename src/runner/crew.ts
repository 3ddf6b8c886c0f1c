// Who takes which turn. Each role has a list of workers in the order of preference, and the first that is not held goes.
import { decideGoal, decision, mayRun } from "../kernel/decision.js";
import { findGoal, isLastLook } from "../kernel/lookup.js";
import type { Gate, Goal, Todo } from "../kernel/model.js";
import type { Board } from "../kernel/todo/board.js";
import { holdOn } from "../kernel/turn/holds.js";
import { isLastTry } from "../kernel/turn/progress.js";
import { commit } from "../operations/core/commit.js";
import { actingAs, type Session } from "../operations/core/session.js";
import { accepted, lookAt } from "../operations/core/transact.js";
import { forAnyone } from "../operations/status/questions.js";
import { shouldRun } from "../operations/status/should-run.js";
import { goalOf } from "../operations/views/goal.js";
import { type Packet, packetOf } from "../operations/views/packet.js";
import { mayPlan } from "./prompt/planning.js";
import type { TurnPlan } from "./turn.js";

export interface Crew {
  workers: TurnPlan[];
  /** They take the planning turn. */
  planners?: TurnPlan[];
  /** They take the reviews. */
  reviewers?: TurnPlan[];
  /** The person named the reviewers. They then take the last look too, and in a team they review every todo. */
  reviewsAll?: boolean;
}

export const everyone = ({ workers, planners = [], reviewers = [] }: Crew): TurnPlan[] => [
  ...workers,
  ...planners,
  ...reviewers,
];

/** What an actor says of these workers. A worker that is no host is never held with one. */
export const hostsOf = (plans: TurnPlan[]): string[] => plans.map(({ host = "" }) => host);

function roleFor(crew: Crew, board: Board, goal: Goal | undefined, todo: Todo | undefined): TurnPlan[] {
  if (!goal || !todo) return crew.workers;
  const isJudgment = todo.reviews !== undefined || (crew.reviewsAll && isLastLook(goal, todo));
  if (isJudgment && crew.reviewers) return crew.reviewers;
  return crew.planners && mayPlan(board, goal, todo, crew.planners[0] as TurnPlan) ? crew.planners : crew.workers;
}

/** The first of those who are free. Before a stall becomes a question, another host gets a try. */
function pick(
  role: TurnPlan[],
  free: TurnPlan[],
  goal: Goal | undefined,
  todo: Todo | undefined,
): TurnPlan | undefined {
  const fresh = goal && todo && isLastTry(goal, todo) ? free.find(({ host }) => host !== todo.host) : undefined;
  const plan = fresh ?? free[0];
  return plan && { ...plan, others: hostsOf(role.filter((other) => other !== plan)) };
}

/** Who would take this todo now, if anyone. */
export function takerOf(crew: Crew, board: Board, goal: Goal, todo: Todo | undefined): TurnPlan | undefined {
  const role = roleFor(crew, board, goal, todo);
  const free = role.filter(({ host }) => !host || !holdOn(goal, host, board.now));
  return pick(role, free, goal, todo);
}

/** Where only a question about other hosts keeps this crew from a turn, that question no longer stops the goal. */
export async function offerCrew(session: Session, crew: Crew, board: Board): Promise<void> {
  for (const gate of board.goalGates) {
    if (gate.kind !== "worker" || gate.goal !== (session.goalId ?? gate.goal)) continue;
    const others = (gates: Gate[]): Gate[] => gates.filter((each) => each !== gate);
    const open = forAnyone({ ...board, goalGates: others(board.goalGates), pendingGates: others(board.pendingGates) });
    const goal = goalOf(board, gate.goal);
    const next = decideGoal({ ...open, actor: { ...open.actor, hosts: [] } }, goal);
    const taker = mayRun(next) && takerOf(crew, board, goal, next.todo);
    if (taker) await commit(session, { type: "offerWorker", goal: goal.id, host: taker.host ?? "" });
  }
}

export interface Next {
  packet: Packet;
  /** Who takes the turn, if the packet allows one. */
  plan: TurnPlan;
}

/**
 * The decision for the whole crew. Each of them sees its own, since each has its own holds, and may be barred from a
 * review. With `asOne` they all have the session's agent id, as a team's own members will.
 */
export async function decideFor(session: Session, crew: Crew, poll: boolean, asOne = false): Promise<Next> {
  const all = everyone(crew);
  const [first] = all as [TurnPlan];
  const packet = await shouldRun(actingAs(session, { hosts: hostsOf(all) }), { poll });
  if (all.length === 1) return { packet, plan: first };
  const board = await lookAt(session);
  const named = session.goalId === undefined ? undefined : accepted(findGoal(board.state, session.goalId));
  const views = all.map((plan) => {
    const seen = {
      ...board,
      actor: { ...board.actor, id: asOne ? board.actor.id : plan.agentId, hosts: hostsOf([plan]) },
    };
    const decided = decision(seen, named);
    return { plan, seen, decided, role: roleFor(crew, board, decided.goal, decided.todo) };
  });
  const ready = views.filter(({ plan, decided, role }) => mayRun(decided) && role.includes(plan));
  const [best] = ready;
  if (best) {
    const alike = ready.filter(({ decided }) => decided.todo === best.decided.todo).map(({ plan }) => plan);
    const plan = pick(best.role, alike, best.decided.goal, best.decided.todo) as TurnPlan;
    return { packet: packetOf(best.seen, best.decided), plan };
  }
  // The run waits for the hosts whose role has work, and for the first of them to come back.
  const halted = views.filter(({ decided }) => !mayRun(decided));
  const due = halted.filter(({ plan, seen }) => {
    const unheld = decision({ ...seen, actor: { ...seen.actor, hosts: [] } }, named);
    return mayRun(unheld) && roleFor(crew, board, unheld.goal, unheld.todo).includes(plan);
  });
  const limited = halted.filter(({ decided }) => decided.reason === "rate_limited");
  const { seen, plan } = [...due, ...limited, ...halted, ...views][0] as (typeof views)[number];
  const hosts = hostsOf(due.length > 0 ? due.map((view) => view.plan) : [plan]);
  const waiting = { ...seen, actor: { ...seen.actor, hosts } };
  return { packet: packetOf(waiting, decision(waiting, named)), plan };
}
