// What a person is told before and when a goal closes. What stands against "verified" comes first.

import { isEnded, wholeBranchOf } from "../lookup.js";
import { COMMAND, SAY } from "../messages.js";
import type { Goal } from "../model.js";
import { canBeAccepted } from "../proof/doubts.js";
import { doubtLines, standingDoubts, testReasonsOf } from "../proof/standing.js";
import { straysInCheckouts } from "../scope/strays.js";
import { FLAKY } from "../turn/flaky.js";
import { brief, listed } from "../words.js";

/** Few enough that the question itself still fits in a notification or on a screen. */
export const DOUBTS_SHOWN = 2;

/** Why the goal would not close as verified, with the reasons that agents gave and the ways on. */
export function objections(goal: Goal): string[] {
  const { uncompared } = goal;
  const doubts = standingDoubts(goal);
  const strays = straysInCheckouts(goal);
  const pathsOf = (id: string): string[] => strays.flatMap(({ todo, paths }) => (todo === id ? paths : []));
  const open = isEnded(goal) ? [] : doubts.filter(canBeAccepted);
  return [
    ...doubtLines(goal.id, doubts, testReasonsOf(goal), DOUBTS_SHOWN),
    open.length > 0 && (open.some(({ todo_id }) => todo_id === null) ? SAY.acceptTests : SAY.comparedAtClosing),
    ...[...new Set(strays.map(({ todo }) => todo))].slice(0, 3).map((id) => SAY.straysLeft(id, listed(pathsOf(id)))),
    uncompared && SAY.uncompared(listed(uncompared)),
  ].filter((line) => typeof line === "string");
}

/** What else a person should weigh. */
export function caveats(goal: Goal): string[] {
  const { protectedChanged, flakyChecks } = goal;
  return [
    flakyChecks && `Do not trust one pass of ${commands(flakyChecks, 3)}: it ${FLAKY}.`,
    protectedChanged && SAY.protectedChanged(listed(protectedChanged)),
  ].filter((line) => typeof line === "string");
}

/** Honest work changes tests and manifests too, so these sentences come last and are no warning. */
export function changedAlongTheWay(tests: string[] = [], checkFiles: string[] = []): string[] {
  return [
    tests.length > 0 && `Existing tests were changed or removed: ${listed(tests)}.`,
    checkFiles.length > 0 && `Files that a check names or takes settings from were changed: ${listed(checkFiles)}.`,
  ].filter((line) => typeof line === "string");
}

function commands(list: string[], shown?: number): string {
  return listed(
    list.map((command) => `"${brief(command, 60)}"`),
    shown,
  );
}

export function closingQuestion(goal: Goal, isOneOfSeveral = false): string {
  const { done, verified, cancelled } = goal.finished;
  const proof =
    goal.check && goal.closing?.status === "passed" ? "the goal's check passed" : "the goal has no check of its own";
  const branch = wholeBranchOf(goal);
  const where = branch ? ` on the branch ${branch.name}` : "";
  const question = [
    `Every todo has ended${where} (${done} done, ${verified} verified${cancelled ? `, ${cancelled} cancelled` : ""}) and ${proof}.`,
    ...(goal.provedBy && !goal.check ? [`The checks were: ${commands(goal.provedBy)}.`] : []),
    `Is the objective met? If so, a person runs "${COMMAND.closeGoal}${COMMAND.goalFlag(goal.id, isOneOfSeveral)}".`,
  ].join(" ");
  return [
    ...objections(goal),
    ...(goal.acceptedTodos ? [SAY.acceptedOnlyTodos(listed(goal.acceptedTodos))] : []),
    question,
    ...caveats(goal),
    ...changedAlongTheWay(goal.testsChanged, goal.checkFilesChanged),
  ].join("\n");
}
