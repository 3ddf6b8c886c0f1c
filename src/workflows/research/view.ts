// A study as the terminal and the dashboard show it.

import { iso } from "../../operations/views/time.js";
import type { Experiment, Graph, Hypothesis, Metric, Protocol, Reading, Split, Study, Verdict } from "./rules/model.js";
import { experimentsUsed } from "./rules/steps.js";
import { compare } from "./rules/verdict.js";

interface ExperimentView extends Verdict {
  split: Split;
  at: string;
  by: string;
  baseline_revision: string;
  baseline_config: Record<string, unknown>;
  /** Medians of the study's metric. */
  baseline: number | null;
  candidate: number | null;
  gain: number | null;
  p_value: number | null;
  samples: { baseline: Reading[]; candidate: Reading[] };
}

export interface HypothesisView extends Pick<Hypothesis, "id" | "text" | "status"> {
  proposed_by: string;
  parent: string | null;
  revision: string | null;
  config: Record<string, unknown> | null;
  outcome: string | null;
  experiments: ExperimentView[];
}

export interface StudyView {
  goal_id: string;
  metric: Metric;
  guards: Metric[];
  evaluator: string;
  holdout: string;
  repeats: number;
  stopped: NonNullable<Study["stopped"]> | null;
  experiments: number;
  max_experiments: number;
  rejected_in_a_row: number;
  plateau: number;
  best: string | null;
  baseline_revision: string;
  hypotheses: HypothesisView[];
  /** The metric on the development split, oldest first. The first point is the start. */
  series: { id: string; at: string; value: number; status: Hypothesis["status"] | "baseline" }[];
  next: string | null;
}

function experimentView({ metric }: Protocol, experiment: Experiment): ExperimentView {
  const { split, at, by, against, verdict, baseline, candidate, failure } = experiment;
  const main = failure === undefined ? compare(metric, experiment) : undefined;
  return {
    split,
    at: iso(at),
    by,
    ...verdict,
    baseline_revision: against.revision,
    baseline_config: against.config,
    baseline: main?.baseline ?? null,
    candidate: main?.candidate ?? null,
    gain: main && Number.isFinite(main.gain) ? main.gain : null,
    p_value: main?.chance ?? null,
    samples: { baseline, candidate },
  };
}

function nextCommand({ study, hypotheses }: Graph): string | null {
  if (study.stopped) return null;
  const [passed, proposed] = ["passed", "proposed"].map((wanted) => hypotheses.find(({ status }) => status === wanted));
  if (passed) return `loopx research promote ${passed.id}`;
  return proposed ? `loopx research record ${proposed.id}` : 'loopx research propose "…"';
}

export function studyView(graph: Graph): StudyView {
  const { goal, protocol, first, startedAt, stopped, best, baseline, rejectedInARow } = graph.study;
  const hypotheses = graph.hypotheses.map(
    ({ id, text, status, by, parent, version, outcome, experiments }): HypothesisView => ({
      id,
      text,
      status,
      proposed_by: by,
      parent: parent ?? null,
      revision: version?.revision ?? null,
      config: version?.config ?? null,
      outcome: outcome ?? null,
      experiments: experiments.map((experiment) => experimentView(protocol, experiment)),
    }),
  );
  const points = hypotheses.flatMap(({ id, status, experiments: [dev] }) =>
    dev && dev.candidate !== null ? [{ id, at: dev.at, value: dev.candidate, status }] : [],
  );
  return {
    goal_id: goal,
    metric: protocol.metric,
    guards: protocol.guards,
    evaluator: protocol.commands.dev,
    holdout: protocol.commands.holdout,
    repeats: protocol.repeats,
    stopped: stopped ?? null,
    experiments: experimentsUsed(graph.hypotheses),
    max_experiments: protocol.maxExperiments,
    rejected_in_a_row: rejectedInARow,
    plateau: protocol.plateau,
    best: best ?? null,
    baseline_revision: baseline.revision,
    hypotheses,
    series: [
      { id: "start", at: iso(startedAt), value: first[protocol.metric.name] as number, status: "baseline" },
      ...points.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    ],
    next: nextCommand(graph),
  };
}
