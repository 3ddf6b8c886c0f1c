import { changedAlongTheWay } from "../../kernel/goal/closing-question.js";
import { allDoubts, doubtsInBrief, reasonLine } from "../../kernel/proof/standing.js";
import { brief } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import * as goals from "../../operations/goals/goals.js";
import { usageError } from "../../system/errors.js";
import { type Command, command, type Flags } from "../../terminal/command.js";
import { fields, lines, next, section, table } from "../../terminal/layout.js";
import { QUOTA_FLAGS } from "../../terminal/quota-flags.js";
import { canPrompt } from "../../terminal/streams.js";
import { style } from "../../terminal/style.js";
import { doubtsOf } from "../render/doubts.js";
import { workOn } from "../render/next.js";
import { quotaLine } from "../render/quota.js";
import { outOfScopeLines } from "../render/scope.js";
import { progressLine } from "../render/status.js";

export const PLAN_FLAGS: Flags = {
  "--goal-text <text>": "the objective",
  "--check <command>": "the command that proves it",
  "--check-timeout <duration>": "how long the check may take (default 10m)",
  "--scope <glob>…": "where turns may change files",
  "--protect <glob>…": "files that no turn may change (git-ignored ones are not watched)",
  "--private <glob>…": 'files that loopx never quotes, and "loopx check" flags (copies are not detected)',
  "--hidden-check <command>": "runs only at closing, and no agent sees it",
  "--guard <text>…": "a rule for the worker",
  "--source <file>…": "a document with authority",
};

const ID = { goalId: "[id]" };
const NOTE: Flags = { "--note <text>…": "why" };

/** Lets a goal's id come as an argument. */
function onGoal<Operation extends (session: Session, input: never) => unknown>(operation: Operation): Operation {
  const call = (session: Session, { goalId = session.goalId, ...input }: { goalId?: string }): unknown =>
    operation({ ...session, goalId }, input as never);
  return call as unknown as Operation;
}

async function start(
  session: Session,
  { guided, objective, ...flags }: goals.StartGoalInput & { guided?: boolean; objective?: string },
): ReturnType<typeof goals.startGoal> {
  if (objective !== undefined && flags.goalText !== undefined)
    throw usageError("Give the objective once: as the argument, or with --goal-text.");
  const input = { ...flags, goalText: objective ?? flags.goalText };
  const asks = guided && (await canPrompt());
  return goals.startGoal(
    session,
    asks ? await (await import("../guided.js")).askForGoal(session.project.workspace, input) : input,
  );
}

function details({ goal }: goals.GoalResult): string {
  const { check, scope, protect, guards, sources, note } = goal;
  return fields({
    check,
    "hidden check": goal.has_hidden_check && "runs at closing",
    scope,
    protect,
    private: goal.private,
    branch: goal.branch,
    guards: guards.join("\n"),
    sources,
    note,
    "tests changed": goal.tests_changed,
  });
}

const TESTS_ACCEPTED = "A person accepted the changes to the tests.";

/** The operation has warned of each doubt in full. */
function renderClosed({ goal }: goals.GoalResult): string {
  const why = doubtsInBrief(allDoubts(goal));
  const verdict = goal.verified
    ? style.green("verified: every check passes")
    : style.yellow(`unverified${why && `: ${why}`}`);
  return lines(
    `Closed ${goal.id}, ${verdict}. ${progressLine(goal, { isOver: true })}.`,
    goal.accepted_doubts.length > 0 && TESTS_ACCEPTED,
    changedAlongTheWay(goal.tests_changed, goal.check_files_changed).map((line) => style.dim(line)),
  );
}

export const commands: Command[] = [
  command({
    name: "start-goal",
    summary: "State a goal, connecting the project if needed",
    args: { objective: "[objective]" },
    flags: {
      "--guided": "on a terminal, ask for the objective, the check and the budget",
      ...PLAN_FLAGS,
      "--every <duration>": "the goal is a job that recurs",
      ...QUOTA_FLAGS,
    },
    examples: [
      'loopx start-goal "Make the tests pass" --check "npm test" --protect "tests/**"',
      "loopx start-goal --guided",
    ],
    writes: true,
    run: start,
    text: (result) => {
      const { goal, created, quota } = result;
      const heading = created
        ? `Started ${style.bold(goal.id)}`
        : `${style.bold(goal.id)} exists already, and is ${goal.status}`;
      const unproved =
        created &&
        goal.check === null &&
        !goal.has_hidden_check &&
        style.dim('It has no check, so its result is taken on trust. "loopx goal edit --check CMD" adds one.');
      return lines(
        `${heading}: ${brief(goal.objective, 200)}`,
        details(result),
        quotaLine(quota),
        unproved,
        next(created ? workOn(goal, quota) : "loopx status"),
      );
    },
  }),
  command({
    name: "goal list",
    summary: "List all goals",
    run: goals.listGoals,
    text: (result) =>
      table(result.goals.map((goal) => [goal.id, goal.status, progressLine(goal), brief(goal.objective, 60)])) ||
      "There is no goal yet.",
  }),
  command({
    name: "goal show",
    summary: "Show a goal in full",
    args: ID,
    run: onGoal(goals.showGoal),
    text: (result) =>
      lines(
        `${style.bold(result.goal.id)}  ${result.goal.status}  ${result.goal.objective}`,
        section("In doubt", doubtsOf(result.goal)),
        allDoubts(result.goal).length === 0 && result.goal.test_reasons.map(reasonLine),
        result.goal.accepted_doubts.length > 0 && TESTS_ACCEPTED,
        details(result),
        `${progressLine(result.goal)}; ${quotaLine(result.quota)}`,
        outOfScopeLines(result.goal),
      ),
  }),
  command({
    name: "goal edit",
    summary: 'Change a goal; --scope replaces, the other lists grow, and "none" empties',
    args: ID,
    flags: PLAN_FLAGS,
    writes: true,
    run: onGoal(goals.editGoal),
    text: (result) => lines(`${style.bold(result.goal.id)}: ${brief(result.goal.objective, 200)}`, details(result)),
  }),
  command({
    name: "goal pause",
    summary: "Refuse new turns until a person resumes it",
    args: ID,
    flags: NOTE,
    writes: true,
    run: onGoal(goals.pauseGoal),
    text: ({ goal }) => `${goal.id} is paused. Open turns can still write back.`,
  }),
  command({
    name: "goal resume",
    summary: "Let turns run again",
    args: ID,
    flags: NOTE,
    writes: true,
    run: onGoal(goals.resumeGoal),
    text: ({ goal }) => `${goal.id} is active.`,
  }),
  command({
    name: "goal close",
    summary: "Run every check again, and close the goal if they pass",
    args: ID,
    flags: {
      "--force": "close it as unverified, cancelling what is open; needs --note",
      "--accept-tests": "you have read the changes to the tests, and they are right",
      "--accept-scope": "keep the changes that are out of scope",
      ...NOTE,
    },
    writes: true,
    run: onGoal(goals.closeGoal),
    text: renderClosed,
  }),
  command({
    name: "goal abandon",
    summary: "Give the goal up, cancelling what is open; needs --note",
    args: ID,
    flags: NOTE,
    writes: true,
    run: onGoal(goals.abandonGoal),
    text: ({ goal }) => `Abandoned ${goal.id}. Its history stays.`,
  }),
];
