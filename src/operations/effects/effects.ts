import { randomUUID } from "node:crypto";
import type { StartEffect } from "../../kernel/effect.js";
import { isSameAction, needsReadback } from "../../kernel/effect.js";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Effect } from "../../kernel/model.js";
import { unknownId } from "../../kernel/refusal.js";
import { listed } from "../../kernel/words.js";
import { asLoopxError, EXIT, LoopxError } from "../../system/errors.js";
import { mask } from "../../system/secrets.js";
import { commit } from "../core/commit.js";
import {
  duration,
  flag,
  type InputOf,
  id,
  jsonObject,
  name,
  object,
  optional,
  type PageInput,
  page,
  pageInput,
  parse,
  text,
  words,
} from "../core/input.js";
import { type Session, storeOf } from "../core/session.js";
import { interruption, keptOutput } from "../core/shell.js";
import { accepted, keepBlob, lookAt, namedGoal, observeWorkspace, rehearse } from "../core/transact.js";
import { type EffectView, effectView } from "../views/effect.js";
import { iso } from "../views/time.js";
import { actionOf, readBack } from "./action.js";
import { Attempt, processesOf } from "./attempt.js";

interface EffectResult {
  effect: EffectView;
}

interface RunEffectResult extends EffectResult {
  ran: boolean;
  /** What it wrote to stdout, now or earlier. Null if no receipt says that it succeeded. */
  output: string | null;
  output_truncated: boolean;
}

async function resultOf(session: Session, effect: Effect, ran: boolean): Promise<RunEffectResult> {
  const { exitCode, outputBlob, outputCut = false } = effect;
  const stored = async (): Promise<string | null> =>
    outputBlob === undefined ? "" : ((await (await storeOf(session)).getBlob(outputBlob)) ?? null);
  const output = exitCode === 0 ? await stored() : null;
  return { effect: effectView(effect), ran, output, output_truncated: output !== null && outputCut };
}

async function keepOutput(session: Session, output: string): Promise<Pick<Effect, "outputBlob" | "outputCut">> {
  if (output === "") return {};
  const kept = await keptOutput(session, output);
  const isCut = kept !== (await mask(output, session.env));
  return { outputBlob: await keepBlob(session, kept), outputCut: isCut || undefined };
}

export async function askReadback(session: Session, effect: Effect, command = effect.readback): Promise<Effect> {
  if (command === undefined || session.dryRun) return effect;
  const context = { need: { effects: [effect.id] } };
  const readback = { type: "recordReadback" as const, key: effect.id, attempt: effect.attempt, command };
  await rehearse(session, readback, context);
  const happened = await readBack(session, effect, command);
  if (session.signal()?.aborted) throw interruption(session);
  return (await commit(session, { ...readback, happened }, context)).board.state.effects.get(effect.id) as Effect;
}

/** `remark` tells what this call did about it, since the status alone reads the same either way. */
function notApplied(session: Session, effect: Effect, remark = ""): LoopxError {
  const { id: key, status, exitCode } = effect;
  const alive = status === "running" ? processesOf(session, effect) : [];
  const mayRun = effect.absent
    ? "It did not happen, and may run again."
    : "It runs again only if its readback says that it did not happen, or with --retry.";
  const [message, hint] = {
    running: [
      alive !== "unseen" && alive.length > 0
        ? `is still running, as process ${listed(alive.map(String))}, and does not run again while that lives.`
        : `was started by another process, which has until ${iso(effect.timeoutAt)} to report.`,
      "loopx effect list",
    ],
    failed: [`failed${exitCode === undefined ? "" : ` with exit ${exitCode}`}. ${mayRun}`, "loopx effect list"],
    unknown: [
      "may or may not have happened, and does not run again until that is known.",
      needsReadback(effect) ? `loopx effect reconcile ${key}` : "loopx gate list",
    ],
  }[status as Exclude<Effect["status"], "applied">];
  return new LoopxError(`effect_${status}`, `The effect "${key}" ${message} ${remark}`.trimEnd(), {
    hint,
    details: { effect: effectView(effect) },
  });
}

const runInput = () =>
  object({
    key: id(),
    command: optional(words()),
    provider: optional(text()),
    input: optional(jsonObject()),
    readback: optional(text()),
    timeout: optional(duration()),
    needsApproval: optional(name()),
    retry: flag(),
  });
export type RunEffectInput = InputOf<typeof runInput>;

/** Resolves only if the effect is applied, now or earlier. Any other status is an error whose details hold the effect. */
export function runEffect(session: Session, input: RunEffectInput): Promise<RunEffectResult> {
  return run(session, input, {});
}

/** For loopx's own effects. A call that got no answer may still have worked, so its readback is asked at once. */
export async function carryOut(
  session: Session,
  input: RunEffectInput,
  how: Pick<StartEffect, "personal"> = {},
): Promise<Pick<RunEffectResult, "output">> {
  try {
    return await run(session, input, { ...how, builtIn: true });
  } catch (error) {
    if (asLoopxError(error)?.code !== "effect_unknown") throw error;
    await reconcileEffect(session, { key: input.key });
    return { output: null };
  }
}

async function run(
  session: Session,
  input: RunEffectInput,
  how: Pick<StartEffect, "personal" | "builtIn">,
): Promise<RunEffectResult> {
  const { key, timeout = DEFAULTS.effectTimeoutMs, retry, ...given } = parse(runInput(), input);
  const action = await actionOf(session, given);
  const { readback, needsApproval } = action.intent;
  const context = {
    need: { effects: [key], agents: [session.actor.id] },
    checkout: needsApproval === undefined ? undefined : await observeWorkspace(session),
  };
  const attempt = new Attempt(session, randomUUID());
  const intent = {
    type: "startEffect" as const,
    ...{ key, retry, ...how },
    ...action.intent,
    goal: session.goalId,
    timeoutMs: timeout,
    attemptId: attempt.id,
  };
  const before = (await lookAt(session, context)).state.effects.get(key);
  let known = before;
  if (before?.status === "unknown" || before?.status === "failed") {
    if (!isSameAction(before, intent)) await rehearse(session, intent, context);
    // A caller that could not see its processes gave up on it, but this one may see them.
    const alive = before.unseen ? processesOf(session, before) : [];
    if (alive !== "unseen" && alive.length > 0) throw notApplied(session, { ...before, status: "running" });
    known = await askReadback(session, before, readback ?? before.readback);
  }
  if (!session.dryRun) attempt.open();
  const { result, board } = await commit(session, intent, context).catch((error: unknown) => {
    if (asLoopxError(error)?.exitCode === EXIT.refused) attempt.forget();
    else if (!session.dryRun) attempt.giveUp();
    throw error;
  });
  let effect = board.state.effects.get(key) as Effect;
  if (session.dryRun) return resultOf(session, effect, false);
  let remark = "Nothing was run this time.";
  if (result.started) {
    if (known?.absent) {
      const witness = known.readback === undefined ? "A person" : "Its readback";
      session.log(`${witness} says that "${key}" did not happen, so it runs again.\n`);
    }
    const ran = await attempt.run(() => action.run(key, timeout, attempt));
    const receipt = {
      key,
      attempt: effect.attempt,
      lingers: ran.lingers,
      exitCode: ran.ending === "cannot_start" ? 127 : ran.exitCode,
      ...(await keepOutput(session, ran.output)),
    };
    effect = (
      await commit(session, { type: "recordReceipt", ...receipt }, { need: { effects: [key] } })
    ).board.state.effects.get(key) as Effect;
    if (!ran.lingers) attempt.forget();
    if (ran.ending === "aborted") throw interruption(session);
    remark = action.intent.call ? ran.output : "";
    if (ran.ending === "timed_out") remark = "It was ended at its timeout.";
    if (ran.ending === "cannot_start")
      remark = "Its program could not be started. The words after -- get no shell: for one, use sh -c under a new key.";
  } else attempt.forget();
  if (effect.status !== "applied") throw notApplied(session, effect, remark);
  return resultOf(session, effect, result.started);
}

const reconcileInput = () => object({ key: text(), readback: optional(text()) });
type ReconcileEffectInput = InputOf<typeof reconcileInput>;

export async function reconcileEffect(session: Session, input: ReconcileEffectInput): Promise<EffectResult> {
  const { key, readback } = parse(reconcileInput(), input);
  const board = await lookAt(session, { need: { effects: [key] } });
  const before = accepted(board.state.effects.get(key) ?? unknownId("effect", key));
  const effect =
    before.status === "applied" || before.status === "running"
      ? before
      : await askReadback(session, before, readback ?? before.readback);
  if (effect.status !== "applied" && !session.dryRun) throw notApplied(session, effect);
  return { effect: effectView(effect) };
}

export async function listEffects(
  session: Session,
  input: PageInput = {},
): Promise<{ effects: EffectView[]; remaining: number }> {
  const { limit } = parse(pageInput(), input);
  const { state } = await lookAt(session, { need: { effects: "all" } });
  const goal = namedGoal(session, state);
  const effects = [...state.effects.values()].filter((effect) => goal === undefined || effect.goal === goal);
  effects.sort((a, b) => b.startedAt - a.startedAt);
  const { shown, remaining } = page(effects, limit);
  return { effects: shown.reverse().map(effectView), remaining };
}
