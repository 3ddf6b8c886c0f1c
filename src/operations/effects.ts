import { needsReadback } from "../kernel/effect.js";
import { DEFAULTS } from "../kernel/limits.js";
import type { Effect } from "../kernel/model.js";
import { unknownId } from "../kernel/refusal.js";
import { sha256 } from "../system/digest.js";
import { LoopxError, usageError } from "../system/errors.js";
import { mask } from "../system/secrets.js";
import { shellWord } from "../system/text.js";
import {
  count,
  DEFAULT_PAGE,
  duration,
  flag,
  type InputOf,
  id,
  name,
  object,
  optional,
  page,
  parse,
  text,
  words,
} from "./input.js";
import type { Session } from "./session.js";
import { interruption, keptOutput, runCommand } from "./shell.js";
import { accepted, commit, keepBlob, lookAt, observeWorkspace, rehearse } from "./transact.js";
import { type EffectView, effectView } from "./views/effect.js";
import { iso } from "./views/time.js";

export interface EffectResult {
  effect: EffectView;
}

/** Exit 0: it happened. Exit 1: it did not. Anything else: still unknown. */
export async function askReadback(session: Session, effect: Effect, command = effect.readback): Promise<Effect> {
  if (command === undefined || session.dryRun) return effect;
  const context = { need: { effects: [effect.id] } };
  const readback = { type: "recordReadback" as const, key: effect.id, attempt: effect.attempt, command };
  await rehearse(session, readback, context);
  const { exitCode, ending } = await runCommand(session, command, { timeoutMs: DEFAULTS.probeTimeoutMs, echo: true });
  if (ending === "aborted") throw interruption(session);
  const happened = exitCode === 0 || exitCode === 1 ? exitCode === 0 : undefined;
  return (await commit(session, { ...readback, happened }, context)).board.state.effects.get(effect.id) as Effect;
}

/** `remark` tells what this call did about it, since the status alone reads the same either way. */
function notApplied(effect: Effect, remark = ""): LoopxError {
  const { id: key, status, exitCode } = effect;
  const mayRun = effect.absent
    ? "It did not happen, and may run again."
    : "It runs again only if its readback says that it did not happen, or with --retry.";
  const [message, hint] = {
    running: [
      `was started by another process, which has until ${iso(effect.timeoutAt)} to report.`,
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
    command: words(),
    readback: optional(text()),
    timeout: optional(duration()),
    needsApproval: optional(name()),
    retry: flag(),
  });
export type RunEffectInput = InputOf<typeof runInput>;

/** Resolves only if the effect is applied, now or earlier. Any other status is an error that carries the effect. */
export async function runEffect(session: Session, input: RunEffectInput): Promise<EffectResult & { ran: boolean }> {
  const {
    key,
    command: argv,
    readback,
    timeout = DEFAULTS.effectTimeoutMs,
    needsApproval,
    retry,
  } = parse(runInput(), input);
  if (argv.length === 0) throw usageError("Give the command after --.", "loopx effect run --help");
  const context = {
    need: { effects: [key], agents: [session.actor.id] },
    checkout: needsApproval === undefined ? undefined : await observeWorkspace(session),
  };
  const intent = {
    type: "startEffect" as const,
    ...{ key, readback, needsApproval, retry },
    goal: session.goalId,
    timeoutMs: timeout,
    command: await mask(argv.map(shellWord).join(" "), session.env),
    commandDigest: sha256(JSON.stringify(argv)),
  };
  const before = (await lookAt(session, context)).state.effects.get(key);
  if (before?.status === "unknown" || before?.status === "failed") {
    if (before.commandDigest !== intent.commandDigest) await rehearse(session, intent, context);
    await askReadback(session, before, readback ?? before.readback);
  }
  const { result, board } = await commit(session, intent, context);
  let effect = board.state.effects.get(key) as Effect;
  if (session.dryRun) return { effect: effectView(effect), ran: false };
  let remark = "Nothing was run this time.";
  if (result.started) {
    const ran = await runCommand(session, argv, {
      timeoutMs: timeout,
      echo: true,
      root: session.cwd,
      outlivesUs: true,
    });
    const outputBlob = ran.output.trim() ? await keepBlob(session, await keptOutput(session, ran.output)) : undefined;
    const receipt = {
      key,
      attempt: effect.attempt,
      exitCode: ran.ending === "cannot_start" ? 127 : ran.exitCode,
      outputBlob,
    };
    effect = (
      await commit(session, { type: "recordReceipt", ...receipt }, { need: { effects: [key] } })
    ).board.state.effects.get(key) as Effect;
    if (ran.ending === "aborted") throw interruption(session);
    remark = "";
    if (ran.ending === "timed_out") remark = "It was ended at its timeout.";
    if (ran.ending === "cannot_start")
      remark = "Its program could not be started. The words after -- get no shell: for one, use sh -c under a new key.";
  }
  if (effect.status !== "applied") throw notApplied(effect, remark);
  return { effect: effectView(effect), ran: result.started };
}

const reconcileInput = () => object({ key: text(), readback: optional(text()) });
export type ReconcileEffectInput = InputOf<typeof reconcileInput>;

export async function reconcileEffect(session: Session, input: ReconcileEffectInput): Promise<EffectResult> {
  const { key, readback } = parse(reconcileInput(), input);
  const board = await lookAt(session, { need: { effects: [key] } });
  const before = accepted(board.state.effects.get(key) ?? unknownId("effect", key));
  const effect =
    before.status === "applied" || before.status === "running"
      ? before
      : await askReadback(session, before, readback ?? before.readback);
  if (effect.status !== "applied" && !session.dryRun) throw notApplied(effect);
  return { effect: effectView(effect) };
}

const listInput = () => object({ limit: optional(count()) });
export type ListEffectsInput = InputOf<typeof listInput>;

export async function listEffects(
  session: Session,
  input: ListEffectsInput = {},
): Promise<{ effects: EffectView[]; remaining: number }> {
  const { limit = DEFAULT_PAGE } = parse(listInput(), input);
  const { state } = await lookAt(session, { need: { effects: "all" } });
  const effects = [...state.effects.values()].filter(
    (effect) => session.goalId === undefined || effect.goal === session.goalId,
  );
  const { shown, remaining } = page(
    effects.sort((a, b) => b.startedAt - a.startedAt),
    limit,
  );
  return { effects: shown.reverse().map(effectView), remaining };
}
