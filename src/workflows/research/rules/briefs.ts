// What the todos of a study say to the agents that take them.
import type { NewTodo } from "../../../kernel/todo/add.js";
import { brief } from "../../../kernel/words.js";
import { type Hypothesis, type Study, stageTodo } from "./model.js";

const LISTED = 20;
const ENDS_TURN = "That command writes this turn back, so stop after it.";

export function lesson({ id, status, text, outcome }: Hypothesis): string {
  return `${id} was ${status}: ${brief(text, 120)} (${brief(outcome ?? "", 160)})`;
}

export function proposeTodo({ goal, protocol, hypotheses: n }: Study, hypotheses: Hypothesis[]): NewTodo {
  const { metric, guards } = protocol;
  const kept = guards.length > 0 ? `, with ${guards.map(({ name }) => name).join(" and ")} no worse` : "";
  const lessons = hypotheses.map((hypothesis) => `- ${lesson(hypothesis)}`);
  const note = [
    `Read the code, change no file, and run \`loopx research propose "WHAT TO CHANGE AND WHY"\`. ${ENDS_TURN}`,
    ...(lessons.length > 0
      ? ["Do not repeat these; `loopx research board` has them all:", ...lessons.slice(-LISTED)]
      : []),
  ];
  const text = `Propose one way to make ${metric.name} ${metric.better}${kept}`;
  return {
    id: stageTodo(goal, `h${n + 1}`, "propose"),
    text,
    notes: [note.join("\n")],
    proof: 'loopx research propose "WHAT TO CHANGE AND WHY"',
  };
}

export function recordTodo({ goal, protocol }: Study, { id, text }: Hypothesis): NewTodo {
  const note = `The hypothesis: ${text}\nMake that change and no other, then run \`loopx research record ${id}\`, which measures it. To try it first, run \`${protocol.commands.dev}\`. If it cannot be done, add \`--give-up WHY\`. ${ENDS_TURN}`;
  // An experiment measures the whole workspace, so two experiments cannot run in the same workspace.
  return {
    id: stageTodo(goal, id, "record"),
    text: `Try ${id}: ${brief(text, 100)}`,
    scope: ["**"],
    notes: [note],
    proof: `loopx research record ${id}`,
  };
}

export function promoteTodo({ goal }: Study, { id, text, proposedOn }: Hypothesis): NewTodo {
  const note = `Read the change with \`loopx diff ${stageTodo(goal, id, "record")}\`, and change no file. Then run \`loopx research promote ${id}\`, which measures it on the held-out split. If it games the evaluator, add \`--reject WHY\`. ${ENDS_TURN}`;
  const title = `Judge ${id}: ${brief(text, 100)}`;
  return {
    id: stageTodo(goal, id, "promote"),
    text: title,
    priority: 1,
    reviews: proposedOn,
    notes: [note],
    proof: `loopx research promote ${id}`,
  };
}
