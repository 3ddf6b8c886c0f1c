import { DEFAULTS } from "../../kernel/limits.js";
import type { Check, CheckResult, Goal } from "../../kernel/model.js";
import type { Trial } from "../../kernel/proof/doubts.js";
import { brief, count, duration } from "../../kernel/words.js";
import type { Copy } from "../../system/baseline/copy.js";
import { countTests } from "../../system/counts/count.js";
import { withNamedTests } from "../../system/counts/go.js";
import { RECAP_HEADING } from "../../system/failure/excerpt.js";
import { readFailure } from "../../system/failure/read.js";
import { FAILING_LINE } from "../../system/failure/reading.js";
import { scriptOf } from "../../system/platform/shell.js";
import type { ProcessResult } from "../../system/process.js";
import { couldNotStart } from "../../system/process.js";
import { mask, maskValues, secretValues } from "../../system/secrets.js";
import { inert } from "../../system/text.js";
import { isOwnWorktree } from "../../system/worktree.js";
import { placeOf, type Session } from "../core/session.js";
import { interruption, keptOutput, runCommand } from "../core/shell.js";
import { keepBlob } from "../core/transact.js";
import { keepCheckLog } from "./check-log.js";

const EXCERPT = { before: 500, after: 2300, end: 700 };

export interface CheckOptions {
  timeoutMs?: number;
  /** Runs it in this copy of the workspace. */
  copy?: Copy;
  /** Its output is neither shown nor stored. */
  silent?: boolean;
  /** Its output is not stored. */
  unkept?: boolean;
}

export interface Checked {
  result: CheckResult;
  trial: Trial;
}

/** The output round its first failure, and its end, where runners sum up. */
function excerptOf(output: string, failedNames: string[]): string {
  const { before, after, end } = EXCERPT;
  const bytes = Buffer.from(output);
  if (bytes.length <= before + after + end) return output;
  const marked = output.search(FAILING_LINE);
  const at = marked >= 0 ? marked : output.indexOf(failedNames[0] ?? "\0");
  const start = at < 0 ? bytes.length : Math.max(0, Buffer.byteLength(output.slice(0, at)) - before);
  const lines = (from: number, to: number): string =>
    bytes.toString("utf8", from, to).replace(from > 0 ? /^.*\n/ : /^/, "");
  if (start + before + after >= bytes.length - end)
    return `[…]\n${lines(bytes.length - before - after - end, bytes.length)}`;
  return `${start > 0 ? "[…]\n" : ""}${lines(start, start + before + after)}\n[…]\n${lines(bytes.length - end, bytes.length)}`;
}

/** An agent pays for every line that it reads. It gets one for a pass, and an excerpt of a failure. */
async function tellAgent(
  session: Session,
  command: string,
  output: string,
  { passed, tests, failedNames = [] }: Trial,
): Promise<void> {
  const masked = await mask(output, session.env);
  await keepCheckLog(session, `$ ${command}\n${masked}`);
  const shown = inert(brief(command, 120));
  if (passed) return session.log(`check: ${shown} passed${tests ? ` (${count(tests.passed, "test")})` : ""}\n`);
  const excerpt = excerptOf(masked, failedNames).trimEnd();
  const rest = excerpt === masked.trimEnd() ? "" : "The whole output: loopx logs --check\n";
  session.log(`check: ${shown}\n${excerpt && `${excerpt}\n`}${rest}`);
}

export async function runCheck(
  session: Session,
  goal: Goal,
  check: Check,
  options: CheckOptions = {},
): Promise<Checked> {
  const { command } = check;
  const { timeoutMs = check.timeoutMs ?? DEFAULTS.checkTimeoutMs, copy, silent, unkept = silent } = options;
  const echo = session.actor.person && !silent;
  if (echo) session.log(`check: ${inert(brief(command, 200))}\n`);
  const { root, env } = copy ?? placeOf(session);
  const within = { goal, isHiddenCheck: command === goal.hiddenCheck?.command };
  const asRun = withNamedTests(command);
  let startedAt = 0;
  const run = async (): Promise<ProcessResult> => {
    startedAt = Date.now();
    const script = scriptOf(copy?.inCopy(asRun) ?? asRun);
    const ran = await runCommand({ ...session, env }, script, { within, timeoutMs, echo, root });
    if (ran.ending === "aborted") throw interruption(session);
    return ran;
  };
  const onAgain = (): void => {
    if (!silent) session.log("The check failed while another was running, so it runs again alone.\n");
  };
  const ran = isOwnWorktree(session.project.workspace)
    ? await (await import("./alone.js")).againIfCrowded(session, run, ({ exitCode }) => exitCode !== 0, onAgain)
    : await run();
  const output = maskValues(ran.output, secretValues({ ...env, ...session.env }));
  const counted = await countTests({ output, command: asRun, root, startedAt });
  const trial: Trial = {
    passed: ran.exitCode === 0,
    tests: counted?.count,
    failedNames: counted?.failedNames,
    passedNames: counted?.passedNames,
    lacksCoverage: /coverage.{0,80}(threshold|not (reached|met)|fail.under)/i.test(ran.output),
  };
  if (!echo && !silent) await tellAgent(session, command, output, trial);
  const result = await resultOf(
    unkept ? { ...session, dryRun: true } : session,
    command,
    { ...ran, output },
    timeoutMs,
  );
  return { result: { ...result, tests: trial.tests }, trial };
}

/** The values of secrets are masked in `ran` already, so the fingerprint does not change with them. */
async function resultOf(
  session: Session,
  command: string,
  ran: ProcessResult,
  timeoutMs: number,
): Promise<CheckResult> {
  const { exitCode, durationMs } = ran;
  const isFailure = exitCode !== 0 && ran.ending !== "timed_out";
  const { recap, ...failure } = isFailure ? readFailure(ran.output) : {};
  // Only the end is kept and read, and some tools print hundreds of passes after a failure.
  const output = recap ? `${ran.output}${RECAP_HEADING}${recap}\n` : ran.output;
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
