import { callersGoal } from "../../kernel/lookup.js";
import type { Quota } from "../../kernel/model.js";
import type { Patch } from "../../kernel/state.js";
import { usageError } from "../../system/errors.js";
import { commit } from "../core/commit.js";
import {
  count,
  dollars,
  duration,
  type InputOf,
  object,
  optional,
  orNone,
  type ParsedOf,
  parse,
  time,
  weight,
} from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { accepted, lookAt } from "../core/transact.js";
import { goalOf, type QuotaView, quotaView } from "../views/goal.js";
import { iso } from "../views/time.js";

export const quotaFields = () => ({
  windowTurns: optional(orNone(count())),
  slots: optional(orNone(count())),
  window: optional(duration()),
  windowTokens: optional(orNone(count())),
  windowCostUsd: optional(orNone(dollars())),
  maxTurns: optional(orNone(count())),
  maxTokens: optional(orNone(count())),
  maxCostUsd: optional(orNone(dollars())),
  deadline: optional(orNone(time())),
  share: optional(weight()),
  stallLimit: optional(orNone(count(1))),
  todoTurns: optional(orNone(count(1))),
});

const quotaInput = () => object(quotaFields());
type QuotaInput = InputOf<typeof quotaInput>;

/** `given` may hold a command's other flags too. */
export function quotaPatch(given: ParsedOf<typeof quotaInput>): Patch<Quota> {
  const fields = quotaFields();
  const own: typeof given = Object.fromEntries(Object.entries(given).filter(([key]) => key in fields));
  const { window: windowMs, windowTurns, slots = windowTurns, ...limits } = own;
  if (windowTurns !== undefined && windowTurns !== slots)
    throw usageError("--window-turns and --slots name the same limit, so give only one.");
  return { ...limits, slots, windowMs };
}

export function warnOfPastDeadline(session: Session, deadline: number | null | undefined): void {
  if (typeof deadline === "number" && deadline < Date.now())
    warn(session, `the deadline, ${iso(deadline)}, has passed.`);
}

export async function setQuota(session: Session, input: QuotaInput): Promise<{ quota: QuotaView }> {
  const quota = quotaPatch(parse(quotaInput(), input));
  if (Object.values(quota).every((limit) => limit === undefined))
    throw usageError("Say which limit to set, such as --window-turns 50.", "loopx quota set --help");
  const need = quota.windowMs === undefined ? {} : { spends: "all" as const };
  const { result, board } = await commit(session, { type: "setQuota", goal: session.goalId, quota }, { need });
  warnOfPastDeadline(session, quota.deadline);
  return { quota: quotaView(board, goalOf(board, result.goal)) };
}

export async function quotaStatus(session: Session): Promise<{ quota: QuotaView }> {
  const board = await lookAt(session);
  return { quota: quotaView(board, accepted(callersGoal(board, session.goalId))) };
}

const spendInput = () => object({ slots: optional(count()), tokens: optional(count()), costUsd: optional(dollars()) });
type SpendSlotInput = InputOf<typeof spendInput>;

export async function spendSlot(
  session: Session,
  input: SpendSlotInput = {},
): Promise<{ spent: number; turn_id: string; quota: QuotaView }> {
  const { result, board } = await commit(
    session,
    { type: "spendSlot", ...parse(spendInput(), input) },
    { need: { agents: [session.actor.id] } },
  );
  return { spent: result.spent, turn_id: result.turn, quota: quotaView(board, goalOf(board, result.goal)) };
}
