// Beginning a study: its evaluator, metrics and budget are fixed here, for good.

import type { Step } from "../../kernel/decide.js";
import { allowanceOf, mayHaveRun } from "../../kernel/gate/allowance.js";
import { DEFAULTS } from "../../kernel/limits.js";
import { callersGoal, refuseIfEnded } from "../../kernel/lookup.js";
import { personOnly } from "../../kernel/refusal.js";
import { matcher } from "../../kernel/scope/scope.js";
import { commit } from "../../operations/core/commit.js";
import {
  count,
  duration,
  glob,
  type InputOf,
  jsonObject,
  list,
  name,
  object,
  optional,
  type ParsedOf,
  parse,
  text,
  weight,
} from "../../operations/core/input.js";
import { placeOf, type Session, warn } from "../../operations/core/session.js";
import { accepted, lookAt, rehearse } from "../../operations/core/transact.js";
import { quotaFields, quotaPatch } from "../../operations/goals/quota.js";
import { connect, trialIfNew } from "../../operations/project/connect.js";
import { goalOf } from "../../operations/views/goal.js";
import { usageError } from "../../system/errors.js";
import { git } from "../../system/git.js";
import { pathsFrom } from "../../system/worktree.js";
import { findStudy, graphIn } from "./graph.js";
import { firstReading } from "./measure.js";
import { type Graph, type Metric, type Protocol, studyFact } from "./rules/model.js";
import { begin } from "./rules/steps.js";
import { MAX_REPEATS, MIN_REPEATS } from "./rules/verdict.js";
import { keep, snapshot } from "./versions.js";
import { type StudyView, studyView } from "./view.js";

const startInput = () =>
  object({
    goalText: optional(text()),
    evaluator: text(),
    holdout: text(),
    metric: name(),
    guardMetric: optional(list(name())),
    protect: optional(list(glob())),
    setup: optional(text()),
    link: optional(list(glob())),
    config: optional(jsonObject()),
    repeats: optional(count(MIN_REPEATS, MAX_REPEATS)),
    minGain: optional(weight()),
    timeout: optional(duration()),
    maxExperiments: optional(count(1, 1000)),
    plateau: optional(count(1, 1000)),
    ...quotaFields(),
  });

function metricFrom(given: string): Metric {
  const [, name, direction] = /^(.+):(min|max)$/.exec(given) ?? [];
  if (!name) throw usageError(`Say which way "${given}" improves, as in ms:min or accuracy:max.`);
  return { name, better: direction === "min" ? "lower" : "higher" };
}

function protocolFrom(session: Session, given: ParsedOf<typeof startInput>): Protocol {
  const { evaluator, holdout, protect = [] } = given;
  if (evaluator === holdout) throw usageError("--holdout has to measure other data than --evaluator does.");
  if (protect.length === 0) throw usageError("Name the evaluator's files and data with --protect.");
  const paths = pathsFrom(git(placeOf(session), ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
  const idle = protect.find((pattern) => !paths.some(matcher([pattern])));
  if (idle) throw usageError(`--protect "${idle}" matches no file that git sees, so it would protect nothing.`);
  return {
    commands: { dev: evaluator, holdout },
    setup: given.setup,
    links: given.link ?? [],
    protect,
    metric: metricFrom(given.metric),
    guards: (given.guardMetric ?? []).map(metricFrom),
    repeats: given.repeats ?? MIN_REPEATS,
    minGain: (given.minGain ?? 1) / 100,
    timeoutMs: given.timeout ?? DEFAULTS.checkTimeoutMs,
    maxExperiments: given.maxExperiments ?? 20,
    plateau: given.plateau ?? 5,
  };
}

/** Without a goal's text, the current goal becomes the study. A dry run measures nothing, and so gives no study. */
export async function startStudy(
  session: Session,
  input: InputOf<typeof startInput>,
): Promise<{ study: StudyView | null; created: boolean }> {
  const given = parse(startInput(), input);
  const trial = await trialIfNew(session);
  const files = await snapshot(trial ? { ...session, dryRun: true } : session);
  const protocol = protocolFrom(session, given);
  const before = await lookAt(trial ?? session);
  const current = given.goalText === undefined ? accepted(callersGoal(before, session.goalId)) : undefined;
  const opening = {
    type: "startGoal" as const,
    id: current?.id ?? session.goalId,
    objective: current?.objective ?? (given.goalText as string),
    quota: quotaPatch(given),
    bare: true,
  };
  const { result, board } = await rehearse(trial ?? session, opening);
  const goal = goalOf(board, result.goal);
  const existing = result.created ? undefined : await findStudy(session, goal.id);
  if (existing) {
    warn(session, `the study ${goal.id} exists already and keeps its settings.`);
    return { study: studyView(existing), created: false };
  }
  accepted(refuseIfEnded(goal));
  if (!result.created && Object.values(opening.quota).some((limit) => limit !== undefined))
    warn(session, `the goal ${goal.id} keeps its quota; "quota set" changes it.`);
  const commands = [given.evaluator, given.holdout, given.setup].filter((command) => command !== undefined);
  if (!commands.every((command) => mayHaveRun(before, goal.id, command)))
    accepted(personOnly(session.actor, "start a study with a command that this agent is not allowed to run"));
  if (session.dryRun) return { study: null, created: true };

  const config = given.config ?? {};
  const first = await firstReading(session, goal, protocol, { files, config });
  if (trial) await connect(session);
  const origin = await keep(session, files, config);
  const study = {
    goal: goal.id,
    protocol,
    startedAt: board.now,
    origin,
    first,
    baseline: origin,
    hypotheses: 0,
    rejectedInARow: 0,
  };
  const protect = [...new Set([...(goal.protect ?? []), ...protocol.protect])];
  // An agent may try its change on the development data. A star would allow other commands too.
  const own = [given.evaluator, given.setup ?? []].flat().filter((command) => !command.includes("*"));
  const allow = [...new Set([...(goal.granted?.allow ?? []), ...own])];
  const granted = allowanceOf(before) ? goal.granted : { ...goal.granted, allow };
  const steps: Step[] = [
    { ...opening, id: goal.id },
    { type: "editGoal", goal: goal.id, set: { protect, granted, inPlace: true } },
    ...begin(study),
  ];
  const committed = await commit(session, { type: "batch", steps }, { need: { facts: [studyFact(goal.id)] } });
  return { study: studyView(graphIn(committed.board, goal.id) as Graph), created: true };
}
