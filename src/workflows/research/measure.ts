// Running the evaluator. Each side runs in a fresh copy, so that neither sees what the other wrote.
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Goal } from "../../kernel/model.js";
import { duration } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import { interruption, keptOutput, runCommand } from "../../operations/core/shell.js";
import { LoopxError, usageError } from "../../system/errors.js";
import type { Protocol, Reading, Samples, Split, Version } from "./rules/model.js";
import { readingOf } from "./rules/verdict.js";
import { type Files, withCopy } from "./versions.js";

const FAILURE_CHARS = 400;
const STDOUT_CHARS = 1024 * 1024;

interface Side {
  files: Files;
  config: Version["config"];
}

/** Gives a reading, or what went wrong. */
type Evaluate = (split: Split) => Promise<Reading | string>;

function link(session: Session, root: string, path: string): void {
  const shared = join(session.project.workspace, path);
  if (!existsSync(shared)) throw usageError(`The linked path "${path}" is not in the workspace.`);
  if (existsSync(join(root, path))) throw usageError(`--link is for paths that git ignores, and "${path}" is not one.`);
  mkdirSync(dirname(join(root, path)), { recursive: true });
  symlinkSync(shared, join(root, path));
}

function withEvaluator<T>(
  session: Session,
  goal: Goal,
  protocol: Protocol,
  side: Side,
  use: (evaluate: Evaluate) => Promise<T>,
): Promise<T> {
  return withCopy(session, side.files, async (root) => {
    const { timeoutMs } = protocol;
    const run = async (command: string): Promise<{ stdout: string; failure?: string }> => {
      let stdout = "";
      const onStdout = (text: string): void => {
        stdout = (stdout + text).slice(-STDOUT_CHARS);
      };
      const env = { LOOPX_CONFIG: JSON.stringify(side.config) };
      const { ending, exitCode, output } = await runCommand(session, command, {
        within: { goal },
        root,
        timeoutMs,
        env,
        onStdout,
      });
      if (ending === "aborted") throw interruption(session);
      if (exitCode === 0) return { stdout };
      const how = ending === "timed_out" ? `ran past ${duration(timeoutMs)}` : `ended with ${exitCode ?? ending}`;
      const said = (await keptOutput(session, output || stdout, FAILURE_CHARS)).trim();
      return { stdout, failure: said ? `${how}: ${said}` : how };
    };
    for (const path of protocol.links) link(session, root, path);
    const unready = protocol.setup && (await run(protocol.setup)).failure;
    return use(async (split) => {
      if (unready) return `could not run, as the setup ${unready}`;
      const { stdout, failure } = await run(protocol.commands[split]);
      return failure ?? readingOf(protocol, stdout);
    });
  });
}

/** Throws if the baseline gave no reading, since that failure says nothing about the hypothesis. */
function requireBaselineReading(reading: Reading | string, split: Split): Reading {
  if (typeof reading !== "string") return reading;
  const which = split === "holdout" ? "held-out evaluator" : "evaluator";
  throw new LoopxError("evaluator_failed", `Nothing was recorded. On the baseline, the ${which} ${reading}`);
}

/** Proves that both commands work, before a study fixes them for good. */
export function firstReading(session: Session, goal: Goal, protocol: Protocol, side: Side): Promise<Reading> {
  return withEvaluator(session, goal, protocol, side, async (evaluate) => {
    const reading = requireBaselineReading(await evaluate("dev"), "dev");
    requireBaselineReading(await evaluate("holdout"), "holdout");
    return reading;
  });
}

/** The sides swap places each round, so that a machine that warms up or slows down favours neither. */
export function measure(
  session: Session,
  goal: Goal,
  protocol: Protocol,
  split: Split,
  baseline: Side,
  candidate: Side,
): Promise<Samples> {
  return withEvaluator(session, goal, protocol, baseline, (before) =>
    withEvaluator(session, goal, protocol, candidate, async (after) => {
      const samples: Samples = { baseline: [], candidate: [] };
      for (let run = 0; run < 2 * protocol.repeats; run++) {
        if (run % 4 === 0 || run % 4 === 3) {
          samples.baseline.push(requireBaselineReading(await before(split), split));
          continue;
        }
        const reading = await after(split);
        if (typeof reading === "string") return { ...samples, failure: reading };
        samples.candidate.push(reading);
      }
      return samples;
    }),
  );
}
