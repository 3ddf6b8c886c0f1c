import { listed } from "../../kernel/words.js";
import { type Command, command } from "../../terminal/command.js";
import { lines } from "../../terminal/layout.js";
import { QUOTA_FLAGS } from "../../terminal/quota-flags.js";
import { hypothesisLines, renderStudy, whatNext } from "./render.js";
import * as research from "./research.js";
import { startStudy } from "./start.js";

const ID = { id: "[id]" };

function decided({ hypothesis, study, restored }: research.Decided): string {
  return lines(
    hypothesisLines(hypothesis),
    restored.length > 0 &&
      `Put back to the baseline: ${listed(restored)}. "loopx research restore ${hypothesis.id}" brings the change back.`,
    whatNext(study),
  );
}

export const commands: Command[] = [
  command({
    name: "research start",
    summary: "Start a study: a goal that improves one measured number",
    flags: {
      "--goal-text <text>": "the objective; without it, the current goal becomes the study",
      "--evaluator <command>": "prints the metrics as JSON on its last line",
      "--holdout <command>": "the same on held-out data, for promotions",
      "--metric <name:min|max>": "the number to improve",
      "--guard-metric <name:min|max>…": "a number that must not get worse",
      "--protect <glob>…": "the evaluator's files and data",
      "--setup <command>": "prepares each fresh copy, such as a build",
      "--link <path>…": "an ignored path that the copies share, such as node_modules",
      "--config <json>": "the baseline's settings, given to the evaluator as LOOPX_CONFIG",
      "--repeats <n>": "runs of each side in a measurement (default 5)",
      "--min-gain <percent>": "the least gain that counts (default 1)",
      "--timeout <duration>": "how long one run may take (default 10m)",
      "--max-experiments <n>": "stop after this many (default 20)",
      "--plateau <n>": "stop after this many rejections in a row (default 5)",
      ...QUOTA_FLAGS,
    },
    examples: [
      'loopx research start --goal-text "Speed up search" --evaluator "node bench/run.js dev" --holdout "node bench/run.js holdout" --metric ms:min --guard-metric recall:max --protect bench',
    ],
    writes: true,
    run: startStudy,
    text: ({ study }) => (study ? renderStudy(study) : "The study would start, if its evaluator works."),
  }),
  command({
    name: "research propose",
    summary: "Add a hypothesis",
    args: { text: "<text>" },
    writes: true,
    run: research.proposeHypothesis,
    text: ({ hypothesis, study }) => lines(hypothesisLines(hypothesis), whatNext(study)),
  }),
  command({
    name: "research record",
    summary: "Measure the workspace against the baseline; a rejected change is kept aside and undone",
    args: ID,
    flags: {
      "--config <json>": "settings that differ from the baseline's",
      "--give-up <why>": "reject it without measuring",
    },
    writes: true,
    run: research.recordExperiment,
    text: decided,
  }),
  command({
    name: "research promote",
    summary: "Measure on the held-out split, and make a winner the baseline",
    args: ID,
    flags: { "--reject <why>": "reject it without measuring" },
    writes: true,
    run: research.promoteHypothesis,
    text: decided,
  }),
  command({
    name: "research board",
    summary: "Show the hypotheses, their results, and the metric over time",
    run: research.showStudy,
    text: ({ study }) => renderStudy(study),
  }),
  command({
    name: "research restore",
    summary: "Lay out the files of a hypothesis, or of the baseline",
    args: ID,
    writes: true,
    run: research.restoreVersion,
    text: ({ revision, restored }) =>
      `The workspace is at revision ${revision}${restored.length > 0 ? `; changed: ${listed(restored)}` : ""}.`,
  }),
];
