// A study's records, as they are stored in facts: a field that is empty is left out.
import { isRevision } from "../../../kernel/revision.js";

export interface Metric {
  name: string;
  better: "lower" | "higher";
}

/** The development split is for trying things; the held-out one is measured only for a promotion. */
export type Split = "dev" | "holdout";

/** The files of a workspace, and the settings that the evaluator gets with them. */
export interface Version {
  revision: string;
  head: string;
  /** The files that differed from the commit `head`, if any did. */
  filesBlob?: string;
  config: Record<string, unknown>;
}

/** How a study measures and judges. It is fixed when the study begins. */
export interface Protocol {
  commands: Record<Split, string>;
  setup?: string;
  links: string[];
  protect: string[];
  metric: Metric;
  guards: Metric[];
  repeats: number;
  /** The least gain that counts, as a fraction of the baseline. */
  minGain: number;
  timeoutMs: number;
  maxExperiments: number;
  plateau: number;
}

export type Reading = Record<string, number>;

/** The readings of one measurement, in which the baseline and the candidate ran alternately. */
export interface Samples {
  baseline: Reading[];
  candidate: Reading[];
  /** Why the candidate gave no reading. */
  failure?: string;
}

export interface Verdict {
  passed: boolean;
  reason: "gain" | "within_noise" | "below_min_gain" | "guard_worse" | "evaluator_failed";
  summary: string;
}

export interface Experiment extends Samples {
  split: Split;
  at: number;
  by: string;
  /** The revision and configuration of the baseline. */
  against: Pick<Version, "revision" | "config">;
  verdict: Verdict;
}

export interface Hypothesis {
  id: string;
  text: string;
  by: string;
  status: "proposed" | "passed" | "promoted" | "rejected";
  /** The hypothesis whose promotion made the baseline that it was measured against. */
  parent?: string;
  /** The todo on which the hypothesis was proposed, and the todo for its next stage. */
  proposedOn?: string;
  todo?: string;
  version?: Version;
  experiments: Experiment[];
  /** Why it was rejected or promoted. */
  outcome?: string;
}

export interface Study {
  goal: string;
  protocol: Protocol;
  startedAt: number;
  origin: Version;
  /** One reading of the study's first baseline, on the development split. */
  first: Reading;
  baseline: Version;
  best?: string;
  hypotheses: number;
  rejectedInARow: number;
  /** The todo that asks for the next hypothesis. */
  todo?: string;
  stopped?: "plateau" | "budget";
}

export interface Graph {
  study: Study;
  hypotheses: Hypothesis[];
  /** The version of each stored fact, by the fact's id. */
  versions: ReadonlyMap<string, number>;
}

export const studyFact = (goal: string): string => `research ${goal}`;
export const hypothesisFact = (goal: string, id: string): string => `research ${goal} ${id}`;

/** Each stage of a hypothesis has a todo. */
export const STAGES = ["propose", "record", "promote"] as const;
export const stageTodo = (goal: string, id: string, stage: (typeof STAGES)[number]): string => `${goal}-${id}-${stage}`;

export function isSameVersion(a: Version, b: Version | undefined): boolean {
  const settings = ({ config }: Version): string =>
    JSON.stringify(Object.entries(config).sort(([left], [right]) => (left < right ? -1 : 1)));
  return (
    b !== undefined &&
    (isRevision(a.revision, b.revision) || isRevision(b.revision, a.revision)) &&
    settings(a) === settings(b)
  );
}
