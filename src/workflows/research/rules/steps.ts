// How a study moves on: what was proposed or measured goes in, and steps for the kernel come out.
import type { Step } from "../../../kernel/decide.js";
import type { NewTodo } from "../../../kernel/todo/add.js";
import { brief } from "../../../kernel/words.js";
import { lesson, promoteTodo, proposeTodo, recordTodo } from "./briefs.js";
import {
  type Experiment,
  type Graph,
  type Hypothesis,
  hypothesisFact,
  type Study,
  studyFact,
  type Version,
} from "./model.js";

/** Every change rewrites the study's fact, so of two commands that read the same graph only one commits. */
function saveStudy(versions: Graph["versions"], data: Study, text: string): Step {
  const { goal } = data;
  const id = studyFact(goal);
  return { type: "recordFact", id, goal, kind: "study", version: (versions.get(id) ?? 0) + 1, data, text };
}

function saveHypothesis({ study: { goal }, versions }: Graph, data: Hypothesis, text: string): Step {
  const id = hypothesisFact(goal, data.id);
  return { type: "recordFact", id, goal, kind: "hypothesis", version: (versions.get(id) ?? 0) + 1, data, text };
}

const add = ({ goal }: Study, todo: NewTodo): Step => ({ type: "addTodos", goal, todos: [todo] });

export function experimentsUsed(hypotheses: Hypothesis[]): number {
  return hypotheses.filter(({ status }) => status !== "proposed").length;
}

export function begin(study: Study): Step[] {
  const todo = proposeTodo(study, []);
  const { name, better } = study.protocol.metric;
  return [saveStudy(new Map(), { ...study, todo: todo.id }, `to make ${name} ${better}`), add(study, todo)];
}

export function propose(graph: Graph, text: string, by: string): Step[] {
  const { todo: proposedOn, ...study } = graph.study;
  const id = `h${study.hypotheses + 1}`;
  const hypothesis: Hypothesis = { id, text, by, status: "proposed", proposedOn, experiments: [] };
  const todo = recordTodo(study, hypothesis);
  const after = graph.hypotheses.flatMap((other) => (other.status === "passed" && other.todo) || []);
  return [
    saveHypothesis(graph, { ...hypothesis, todo: todo.id }, `${id}: ${brief(text, 200)}`),
    saveStudy(graph.versions, { ...study, hypotheses: study.hypotheses + 1 }, `${id} is queued`),
    add(study, { ...todo, after: after.length > 0 ? after : undefined }),
    ...(proposedOn
      ? [{ type: "recordProof" as const, todo: proposedOn, text: `${id} is proposed`, unseen: true }]
      : []),
  ];
}

/** A measurement, or the reason why an agent turned the hypothesis down without one. */
export type Finding = { version: Version } & ({ experiment: Experiment } | { dismissal: string });

function judged({ study }: Graph, { todo, ...before }: Hypothesis, finding: Finding): Hypothesis {
  const tried = { ...before, parent: study.best, version: finding.version };
  if ("dismissal" in finding) return { ...tried, status: "rejected", outcome: finding.dismissal };
  const { split, verdict } = finding.experiment;
  return {
    ...tried,
    experiments: [...before.experiments, finding.experiment],
    status: !verdict.passed ? "rejected" : split === "dev" ? "passed" : "promoted",
    outcome: `${split === "holdout" ? "held out, " : ""}${verdict.summary}`,
  };
}

/** `isOpen` says whether a todo is unfinished, since people may cancel any. */
export function conclude(
  graph: Graph,
  before: Hypothesis,
  finding: Finding,
  isOpen: (todo: string) => boolean,
): Step[] {
  const hypothesis = judged(graph, before, finding);
  const { id, status } = hypothesis;
  const all = graph.hypotheses.map((other) => (other.id === id ? hypothesis : other));
  const queued = all.filter((other) => other.status === "proposed");
  const waiting = queued.flatMap(({ todo }) => (todo && isOpen(todo) ? todo : []));
  const study = { ...graph.study };
  const steps: Step[] = [];
  if (before.todo && isOpen(before.todo))
    steps.push({
      type: "recordProof",
      todo: before.todo,
      text: hypothesis.outcome as string,
      unseen: "dismissal" in finding,
    });
  if (status === "passed") {
    const todo = promoteTodo(study, hypothesis);
    hypothesis.todo = todo.id;
    steps.push(add(study, todo));
    steps.push(...waiting.map((other): Step => ({ type: "editTodo", todo: other, addAfter: [todo.id as string] })));
  } else {
    study.rejectedInARow = status === "rejected" ? study.rejectedInARow + 1 : 0;
    if (status === "promoted") Object.assign(study, { baseline: finding.version, best: id });
    if (study.rejectedInARow >= study.protocol.plateau) study.stopped = "plateau";
    else if (experimentsUsed(all) >= study.protocol.maxExperiments) study.stopped = "budget";
    steps.push({ type: "addNote", goal: study.goal, text: lesson(hypothesis) });
    if (study.stopped) {
      const note = `the study stopped on its ${study.stopped}`;
      steps.push(...waiting.map((todo): Step => ({ type: "cancelTodo", todo, note })));
    } else if (queued.length === 0) {
      const todo = proposeTodo(study, all);
      study.todo = todo.id;
      steps.push(add(study, todo));
    }
  }
  const progress = `${experimentsUsed(all)} of ${study.protocol.maxExperiments} experiments`;
  return [
    saveHypothesis(graph, hypothesis, lesson(hypothesis)),
    saveStudy(graph.versions, study, study.stopped ? `stopped on its ${study.stopped}` : progress),
    ...steps,
  ];
}
