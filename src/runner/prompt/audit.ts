// What a turn needs when it judges the work of others: a review of one todo, or the last look at a whole goal.

import { isLastLook } from "../../kernel/lookup.js";
import type { Todo } from "../../kernel/model.js";
import { brief, listed } from "../../kernel/words.js";
import { type Line, type Listing, within } from "./fit.js";
import { type Memory, othersIn } from "./memory.js";

const DOUBTS_BYTES = 2000;

const LOOK_FOR = [
  "A passing check and a worker's report are claims, so read the changes themselves. Look for:",
  "- anything that was asked for and is missing, stubbed or half done, or that goes against what a person said;",
  "- code that special-cases the inputs of the tests, or hard-codes their results;",
  "- hollow tests, which assert nothing, cannot fail or mock what they should test, and tests that were weakened or skipped;",
  "- changes that nobody asked for.",
];

export function isAudit({ goal, todo }: Memory): boolean {
  return todo.reviews !== undefined || isLastLook(goal, todo);
}

export function auditTask({ todo }: Memory): Line[] {
  const { reviews } = todo;
  // A workflow's own review says for itself what to read.
  if (todo.proof) return LOOK_FOR;
  return [
    reviews
      ? `This is a review of ${reviews}. \`loopx todo show ${reviews}\` says what was asked, and \`loopx diff ${reviews}\` shows what was done. Do not mend it yourself.`
      : "This is the last look: the other todos have ended. Compare the result with the objective. `loopx diff --stat` lists all that the goal changed, and `loopx diff` shows it. Do not mend anything yourself.",
    ...LOOK_FOR,
  ];
}

export function auditEndings({ todo }: Memory): Line[] {
  if (todo.reviews) {
    return [
      "- Accept it: `loopx todo complete --note WHY`",
      "- Send it back: `loopx todo update --status changes-requested --note FINDINGS`",
    ];
  }
  return [
    "- Nothing is missing: `loopx todo complete --note WHAT_YOU_CHECKED`",
    "- Something is missing or wrong: `loopx todo add TEXT --check CMD` for each, with a check that fails now, then `loopx todo update --note FINDINGS`. Add nothing that the objective does not need.",
  ];
}

function doubtsOn({ id, doubts = [], testReason }: Todo): string[] {
  const reason = testReason === undefined ? [] : [`The worker's reason for changing tests: ${brief(testReason, 300)}`];
  return [...doubts.map(({ message }) => message), ...reason].map((text) => `- ${id}: ${text}`);
}

export function doubtsToJudge(memory: Memory): Line {
  const { board, goal, todo } = memory;
  const reviewed = board.state.todos.get(todo.reviews ?? "");
  const judged = reviewed ? [reviewed] : othersIn(memory).filter(({ status }) => status === "done");
  const { testsChanged } = reviewed ?? goal;
  const listing: Listing = {
    title: "Doubts to look into",
    entries: [
      ...judged.flatMap(doubtsOn),
      ...(testsChanged ? [`- Existing tests were changed: ${listed(testsChanged, 10)}`] : []),
    ],
    command: reviewed ? `loopx todo show ${reviewed.id}` : "loopx report",
  };
  return within(listing, DOUBTS_BYTES);
}
