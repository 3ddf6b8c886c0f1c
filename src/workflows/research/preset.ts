import type { Preset } from "../../operations/plans/patterns.js";

const RESEARCH = `
goal: <fill in the number to improve, and what must not get worse>
quota:
  max-turns: 80 # an experiment takes two or three
todos:
  - id: evaluator
    text: Write an evaluator in bench/ whose last line of output is a JSON object of the metrics
    check: <fill in the command that is to run it on development data>
  - id: holdout
    text: Give the evaluator held-out data, which shares no case with the development data
    after: [evaluator]
    check: <fill in the command that is to run it on held-out data>
  # The study adds its own todos from here on.
  - id: study
    text: Run "loopx research start --protect bench" with those two commands and the metrics, and no --goal-text
    after: [holdout]
    needs-approval: study # a person reads the evaluator before it is fixed for good
`;

export const presets: Preset[] = [
  { name: "research", summary: "Build an evaluator, then improve its metric by experiment", plan: RESEARCH },
];
