import { brief } from "../../kernel/words.js";
import { lines, more, next, paragraphs, section, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { figure } from "./rules/verdict.js";
import type { HypothesisView, StudyView } from "./view.js";

const BAR_CELLS = 36;
const SHOWN = 20;

function paint(status: string, text = status): string {
  return status === "promoted" ? style.green(text) : status === "rejected" ? style.red(text) : text;
}

export function hypothesisLines({ id, status, text, outcome, parent }: HypothesisView): string {
  return lines(
    `${style.bold(id)} ${paint(status)}  ${brief(text, 100)}${parent ? style.dim(` (on top of ${parent})`) : ""}`,
    outcome && `   ${brief(outcome, 500)}`,
  );
}

export function whatNext({ stopped, best, hypotheses, next: command }: StudyView): string {
  const result = best ? `the best is ${best}` : "nothing beat the baseline";
  const passed = hypotheses.find(({ status }) => status === "passed");
  return lines(
    stopped && `The study has stopped on its ${stopped}; ${result}.`,
    passed && `An agent other than ${passed.proposed_by} has to judge ${passed.id}.`,
    next(command),
  );
}

function plot({ series }: StudyView): string {
  const shown = series.slice(-SHOWN);
  const values = shown.map(({ value }) => value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const bar = (value: number): string =>
    "█".repeat(Math.max(1, Math.round((BAR_CELLS * (value - low)) / (high - low || 1))));
  return table(shown.map(({ id, value, status }) => [id, paint(status, bar(value)), figure(value), style.dim(status)]));
}

export function renderStudy(study: StudyView): string {
  const { goal_id, metric, guards, hypotheses } = study;
  const guarded = guards.length > 0 ? `; guards: ${guards.map(({ name }) => name).join(", ")}` : "";
  return paragraphs(
    `${style.bold(goal_id)}  ${study.experiments} of ${study.max_experiments} experiments; ${study.rejected_in_a_row} of ${study.plateau} rejections in a row${guarded}`,
    section(`${metric.name} over time (${metric.better} is better)`, plot(study)),
    section(
      "Hypotheses",
      hypotheses.slice(-SHOWN).map(hypothesisLines),
      more(hypotheses.length - SHOWN, "--json shows all"),
    ),
    whatNext(study),
  );
}
