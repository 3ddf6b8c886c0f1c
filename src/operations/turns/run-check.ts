import { DEFAULTS } from "../../kernel/limits.js";
import type { Check, CheckResult } from "../../kernel/model.js";
import { brief, duration } from "../../kernel/words.js";
import { readFailure } from "../../system/failure/read.js";
import { couldNotStart } from "../../system/process.js";
import { mask, maskValues, secretValues } from "../../system/secrets.js";
import { inert } from "../../system/text.js";
import type { Session } from "../core/session.js";
import { interruption, keptOutput, runCommand } from "../core/shell.js";
import { keepBlob } from "../core/transact.js";

export async function runCheck(
  session: Session,
  check: Check,
  timeoutMs = check.timeoutMs ?? DEFAULTS.checkTimeoutMs,
): Promise<CheckResult> {
  const { command } = check;
  session.log(`check: ${inert(brief(command, 200))}\n`);
  const ran = await runCommand(session, command, { timeoutMs, echo: true });
  if (ran.ending === "aborted") throw interruption(session);
  const { exitCode, durationMs } = ran;
  const isFailure = exitCode !== 0 && ran.ending !== "timed_out";
  const { recap, ...failure } = isFailure ? readFailure(maskValues(ran.output, secretValues(session.env))) : {};
  // Only the end is kept and read, and some tools print hundreds of passes after a failure.
  const output = recap ? `${ran.output}\n[loopx] The first failures, from further up:\n${recap}\n` : ran.output;
  const outputBlob = output.trim() ? await keepBlob(session, await keptOutput(session, output)) : undefined;
  if (exitCode === 0) return { command, outcome: "passed", exitCode, durationMs, outputBlob };
  // Where a hanging check is cut off is chance, so every timeout is the same failure.
  if (ran.ending === "timed_out") {
    return {
      command,
      outcome: "timed_out",
      durationMs,
      outputBlob,
      fingerprint: "timeout",
      summary: `It was still running after ${duration(timeoutMs)}.`,
    };
  }
  const summary = failure.summary && (await mask(failure.summary, session.env));
  return {
    command,
    outcome: couldNotStart(ran) ? "cannot_start" : "failed",
    exitCode,
    durationMs,
    outputBlob,
    ...failure,
    summary,
  };
}
