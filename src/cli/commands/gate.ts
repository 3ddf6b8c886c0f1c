import { ifRejected } from "../../kernel/gate/answer.js";
import * as gates from "../../operations/gates/gates.js";
import { type Command, command, type Flags, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, more, paragraphs } from "../../terminal/layout.js";
import { renderGate } from "../render/gate.js";

const ID = { gateId: "<id>" };
const NOTE: Flags = { "--note <text>…": "words for the todo that waited" };

function decided({ gate }: gates.GateResult): string {
  const rejection =
    gate.kind === "effect"
      ? " The effect may run again."
      : // The operation says what became of the changes that were out of scope.
        ` That ${ifRejected({ blocks: gate.blocks, blocksGoal: gate.blocks_goal })}.`;
  const grant =
    gate.status === "approved" && gate.grants !== null
      ? ` It grants "${gate.grants}" to ${gate.blocks.join(", ") || "no todo"}${gate.revision ? ", for the files as they are now" : ""}.`
      : "";
  return `${gate.id} is ${gate.status}.${gate.status === "rejected" ? rejection : grant}`;
}

export const commands: Command[] = [
  command({
    name: "gate list",
    summary: "List the questions that wait for a person",
    flags: { "--all": "decided ones too", ...LIMIT_FLAG },
    run: gates.listGates,
    text: (result) =>
      lines(paragraphs(...result.gates.map((gate) => renderGate(gate))), more(result.remaining)) ||
      "No question is waiting.",
  }),
  command({
    name: "gate ask",
    summary: "Ask a person; it blocks the caller's todo, or the goal when there is no turn",
    args: { question: "<question>" },
    flags: {
      "--blocks <id>…": "a todo that waits for the answer",
      "--blocks-goal": "every todo waits",
      "--option <text>…": "a possible answer",
      "--grants <authority>": "what an approval grants to the blocked todos",
      "--pin-revision": "the approval covers the files only as they were",
      "--expires <duration>": "how long an approval lasts",
      "--id <name>": "pick its id, which makes the ask repeatable",
    },
    examples: ['loopx gate ask "Which case for field names?" --blocks t2 --option snake --option camel'],
    writes: true,
    run: gates.askGate,
    text: ({ gate }) => renderGate(gate),
  }),
  command({
    name: "gate answer",
    summary: "Answer in words; this grants nothing",
    args: { ...ID, answer: "<text>" },
    flags: NOTE,
    writes: true,
    run: gates.answerGate,
    text: decided,
  }),
  command({
    name: "gate approve",
    summary: "Say yes, and grant what was asked",
    args: ID,
    flags: NOTE,
    writes: true,
    run: gates.approveGate,
    text: decided,
  }),
  command({
    name: "gate reject",
    summary: "Say no: cancel its todos, or pause the goal",
    args: ID,
    flags: NOTE,
    writes: true,
    run: gates.rejectGate,
    text: decided,
  }),
  command({
    name: "gate withdraw",
    summary: "Drop a question that no longer matters",
    args: ID,
    flags: NOTE,
    writes: true,
    run: gates.withdrawGate,
    text: decided,
  }),
];
