import { awaitedSources } from "../../kernel/checkouts/clone.js";
import { type Caller, type Command, decide, look, type Outcome, type ResultOf } from "../../kernel/decide.js";
import { isOverdue } from "../../kernel/effect.js";
import { findGoal, refuseIfForgotten } from "../../kernel/lookup.js";
import type { Checkout } from "../../kernel/model.js";
import { Refusal } from "../../kernel/refusal.js";
import type { Need } from "../../kernel/retention.js";
import type { Event, State } from "../../kernel/state.js";
import { setBackBy } from "../../kernel/time/clock.js";
import { type Board, dependsOnCheckout } from "../../kernel/todo/board.js";
import { bestEffort, type LoopxError, refused } from "../../system/errors.js";
import { keepMachineName } from "../../system/platform/machine.js";
import type { Observation } from "../../system/workspace/observe.js";
import { isConnected, placeOf, refuseIfShortened, type Session, storeOf } from "./session.js";

export function errorFor({ code, message, hint }: Refusal): LoopxError {
  return refused(code, message, hint);
}

export function accepted<T>(result: T | Refusal): T {
  if (result instanceof Refusal) throw errorFor(result);
  return result;
}

/** The id of the goal that the caller named, if any. An unknown one is an error, and not an empty list. */
export function namedGoal({ goalId }: Session, state: State): string | undefined {
  return goalId === undefined ? undefined : accepted(findGoal(state, goalId)).id;
}

export async function observeWorkspace(session: Session, root = session.project.workspace): Promise<Observation> {
  // This finishes an undo that was cut off, so that no half of one is ever observed.
  if (isConnected(session)) await storeOf(session);
  const { observe } = await import("../../system/workspace/observe.js");
  return observe({ root, env: session.env }, session.dryRun ? undefined : `${session.project.stateDir}/cache`);
}

/** A caller in a turn is known by that turn, whether or not it is still live. */
function withOwnTurn({ actor }: Session, need: Need): Need {
  return actor.turn === undefined || need.turns === "all"
    ? need
    : { ...need, turns: [...(need.turns ?? []), actor.turn] };
}

type Attempts = typeof import("../effects/attempt.js");

/** The code that looks at processes is slow to load, and only an overdue effect needs it. */
const loadAttempts = (): Promise<Attempts> => import("../effects/attempt.js");
/** What a rule gives when that code, or more records, have to be loaded first. */
const NOT_YET: unique symbol = Symbol("not yet");

function hasOverdueEffect(state: State, now: number): boolean {
  return [...state.effects.values()].some((effect) => isOverdue(effect, now));
}

export interface Context {
  need?: Need;
  checkout?: Checkout;
  /** Hears of events just before they are committed. They may yet lose to another writer's. */
  beforeCommit?: (decided: Pick<Outcome<unknown>, "events" | "state">) => void;
}

/** Gives the need with which the kernel can follow the clock, even if its being set back could not be recorded. */
async function afterSetBack(session: Session, need: Need): Promise<Need> {
  await (await import("./set-back.js")).recordSetBack(session);
  return { ...need, spends: "all" };
}

/** The project as this caller sees it now. The workspace is looked at only if a decision can depend on it. */
export async function lookAt(session: Session, { need = {}, checkout }: Context = {}): Promise<Board> {
  const store = await storeOf(session);
  let { state, now } = await store.read(withOwnTurn(session, need));
  if (setBackBy(state, now) > 0)
    ({ state, now } = await store.read(withOwnTurn(session, await afterSetBack(session, need))));
  accepted(refuseIfForgotten(state, session.actor));
  const { actor } = session;
  const lingering = hasOverdueEffect(state, now) ? (await loadAttempts()).lingeringIn(session, state, now) : new Map();
  const awaited = awaitedSources(state, actor);
  if (!checkout && awaited.length === 0) {
    const board = look(state, { actor, lingering }, now);
    if (!dependsOnCheckout(board)) return board;
  }
  let seen = checkout ?? (await observeWorkspace(session));
  if (actor.clone !== undefined) {
    const place = placeOf(session);
    seen = { ...seen, sources: (await import("../checkouts/sources.js")).presentSources(place, seen.head, awaited) };
  }
  return look(state, { actor, checkout: seen, lingering }, now);
}

export interface Committed<R> {
  result: R;
  /** The project after the command. */
  board: Board;
  /** False when there was nothing to do. */
  changed: boolean;
}

interface Decided<R> {
  result: R | Refusal;
  board: Board;
  events: Event[];
}

async function send<C extends Command>(
  session: Session,
  command: C,
  context: Context,
  write: boolean,
  attempts?: Attempts,
): Promise<Decided<ResultOf<C>>> {
  const store = await storeOf(session);
  const need = withOwnTurn(session, context.need ?? {});
  const { id, person } = session.actor;
  const lacksSpends = (state: State, now: number): boolean => need.spends !== "all" && setBackBy(state, now) > 0;
  const caller: Caller = { actor: session.actor, checkout: context.checkout };
  const rule = (state: State, now: number): Outcome<ResultOf<C> | typeof NOT_YET> => {
    if (lacksSpends(state, now) || (!attempts && hasOverdueEffect(state, now)))
      return { result: NOT_YET, events: [], state };
    caller.lingering = attempts?.lingeringIn(session, state, now) ?? new Map();
    const decided = decide(state, command, caller, now);
    if (write) context.beforeCommit?.(decided);
    return decided;
  };
  if (session.dryRun) await refuseIfShortened(session, store);
  const { result, state, now, events } = write
    ? await store.transact(need, { id, person }, rule)
    : await store.read(need).then(({ state, now }) => ({ ...rule(state, now), now }));
  if (result === NOT_YET && lacksSpends(state, now))
    return send(session, command, { ...context, need: await afterSetBack(session, need) }, write, attempts);
  if (result === NOT_YET) return send(session, command, context, write, await loadAttempts());
  if (write && events.length > 0) await bestEffort(() => keepMachineName(session.env, session.actor.machine));
  return { result, board: look(state, caller, now), events };
}

/** Writes a command's events and nothing more. Under `dryRun` it only decides. */
export function record<C extends Command>(
  session: Session,
  command: C,
  context: Context = {},
): Promise<Decided<ResultOf<C>>> {
  return send(session, command, context, !session.dryRun);
}

/** What a command gave, or its refusal thrown. */
export function unlessRefused<R>({ result, board, events }: Decided<R>): Committed<R> {
  return { result: accepted(result), board, changed: events.length > 0 };
}

/** Decides without writing, so that a refusal comes before anything slow is run for it. */
export async function rehearse<C extends Command>(
  session: Session,
  command: C,
  context: Context = {},
): Promise<Committed<ResultOf<C>>> {
  return unlessRefused(await send(session, command, context, false));
}

export async function keepBlob(session: Session, text: string): Promise<string | undefined> {
  return session.dryRun ? undefined : (await storeOf(session)).putBlob(text);
}
