// A worker that meets a limit, an outage or a lost sign-in is held. That is no fault of the todo, and other hosts go on.
import { openGate, pendingGates } from "../gate/gate.js";
import { HOUR_MS, MINUTE_MS, PATIENCE } from "../limits.js";
import { isEnded } from "../lookup.js";
import type { Gate, Goal, HostHold, Turn } from "../model.js";
import type { Transition, View } from "../transition.js";
import { brief, roughly } from "../words.js";

/** A name without a model stands for every model of its host. Two models may have limits of their own. */
function overlap(a: string, b: string): boolean {
  return a === b || a.startsWith(`${b}:`) || b.startsWith(`${a}:`);
}

export function holdOn(goal: Goal, host: string, now: number): HostHold | undefined {
  return goal.holds?.find((hold) => overlap(hold.host, host) && (hold.until > now || hold.cause === "unavailable"));
}

/** A hold on a host, or on a worker that is none. */
export type Hold = Partial<HostHold> & { until: number };

/** The holds that keep the caller waiting, in the order in which they end. */
export function callersHolds({ actor, now }: View, goal: Goal): Hold[] {
  if (goal.rateLimit && goal.rateLimit.until > now) return [goal.rateLimit];
  const holds = actor.hosts?.map((host) => holdOn(goal, host, now)) ?? goal.holds?.filter(({ until }) => until > now);
  if (!holds?.every((hold) => hold !== undefined)) return [];
  const end = ({ cause, until }: HostHold): number => (cause === "unavailable" ? Number.MAX_VALUE : until);
  return [...new Set(holds)].sort((a, b) => end(a) - end(b));
}

export function describeHold({ host, cause, until, said }: Hold, now: number): string {
  const who = host ? `The host ${host}` : "The worker";
  if (cause === "unavailable") return `${who} cannot work until a person has answered.`;
  const what = cause === "outage" ? `could not work${said ? ` (${said})` : ""}` : "was rate limited";
  return `${who} ${what}; it may try again in ${roughly(until - now)}.`;
}

/** A question about one host while another is left. Work goes on, and ends, without its answer. */
export const isAboutOneHost = ({ kind, blocksGoal }: Gate): boolean => kind === "worker" && !blocksGoal;

export interface Trouble {
  cause: HostHold["cause"];
  /** When a limit ends, if the host said. */
  resetAt?: number;
  /** What the host said. For `unavailable` it is the question. */
  message?: string;
  /** The hosts that could take the turn over. */
  others?: string[];
}

const needsPerson = ({ cause, inARow }: HostHold): boolean => cause === "unavailable" || inARow >= PATIENCE.rateLimits;

function questionFor({ host, cause, inARow }: HostHold, message = ""): string {
  const who = host ? `The host ${host}` : "The worker";
  if (cause === "unavailable") return message || `${who} cannot run.`;
  if (cause === "limit")
    return `${who} was rate limited ${inARow} times in a row. Check the account's limits, then answer to try again.`;
  return `${who} could not begin to work ${inARow} times in a row${message && `: ${brief(message, 300)}`}\nCheck the network and its provider, then answer to try again.`;
}

/** There is one such question at a time. It stops the goal only once no host is left to go on. */
function ask(tx: Transition, goal: Goal, question: string, blocksGoal: boolean): void {
  const [asked] = pendingGates(tx, (gate) => gate.goal === goal.id && gate.kind === "worker");
  if (!asked)
    openGate(tx, { goal: goal.id, kind: "worker", question, blocks: [], blocksGoal: blocksGoal || undefined });
  else if (!asked.blocksGoal)
    tx.patch("gates", asked.id, {
      question: asked.question.includes(question) ? asked.question : `${asked.question}\n${question}`,
      blocksGoal: blocksGoal || undefined,
    });
}

/** Holds a turn's worker until its stated reset, or else for twice as long as the last time. */
export function hold(tx: Transition, { goal: id, host = "" }: Turn, trouble: Trouble): void {
  const { cause, resetAt = 0, message, others = [] } = trouble;
  const goal = tx.goal(id);
  const earlier = host ? goal.holds?.find((each) => each.host === host) : goal.rateLimit;
  // Turns that ran side by side have met the same trouble, which counts once and is not cut short by the later of them.
  const current = earlier && earlier.until > tx.now ? earlier : undefined;
  const inARow = current?.inARow ?? (earlier?.inARow ?? 0) + 1;
  const backoffMs = cause === "unavailable" ? 0 : Math.min(HOUR_MS, MINUTE_MS * 2 ** (inARow - 1));
  const until = Math.max(
    resetAt > tx.now ? resetAt : tx.now + backoffMs,
    (cause !== "unavailable" && current?.until) || 0,
  );
  const held = { host, cause, inARow, until, ...(cause === "outage" && message && { said: brief(message, 100) }) };
  if (host) tx.patch("goals", id, { holds: [...(goal.holds ?? []).filter((each) => each !== earlier), held] });
  else if (cause !== "unavailable") tx.patch("goals", id, { rateLimit: { until: held.until, inARow } });
  const { holds = [] } = tx.goal(id);
  const isLast = others.every((other) => holds.some((each) => overlap(each.host, other) && needsPerson(each)));
  if (!isEnded(goal) && needsPerson(held) && (isLast || cause === "unavailable"))
    ask(tx, goal, questionFor(held, message), isLast);
}

/** A question about hosts stopped its goal because none was left. With another worker, the goal goes on meanwhile. */
export function offerWorker(tx: Transition, { goal, host }: { goal: string; host: string }): object {
  const [gate] = pendingGates(tx, (each) => each.goal === goal && each.kind === "worker" && each.blocksGoal === true);
  const stopped = (tx.goal(goal).holds ?? []).filter(needsPerson);
  if (gate && stopped.length > 0 && !stopped.some((each) => overlap(each.host, host))) {
    tx.emit({ type: "goal_edited", goal, text: `another worker goes on while ${gate.id} waits` });
    tx.patch("gates", gate.id, { blocksGoal: null });
  }
  return {};
}

/** A worker that wrote back is well again. A hold that has yet to end came from a later turn of a team, and stays. */
export function forgetTrouble(tx: Transition, { goal, host }: Turn): void {
  const { holds = [] } = tx.goal(goal);
  const left = holds.filter((each) => each.host !== host || holdOn(tx.goal(goal), each.host, tx.now));
  tx.patch("goals", goal, {
    rateLimit: null,
    ...(left.length < holds.length && { holds: left.length > 0 ? left : null }),
  });
}

/** After a person's answer, whatever had needed them is tried again. A limit that has yet to end stays. */
export function liftHolds(tx: Transition, goal: string): void {
  const left = (tx.goal(goal).holds ?? []).filter((each) => !needsPerson(each));
  tx.patch("goals", goal, { rateLimit: null, holds: left.length > 0 ? left : null });
}
