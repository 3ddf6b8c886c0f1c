// What a person is told before and when a goal closes. What stands against "verified" comes first.

import { isEnded } from "../lookup.js";
import { COMMAND, SAY } from "../messages.js";
import type { Goal } from "../model.js";
import { canBeAccepted } from "../proof/doubts.js";
import { straysInCheckouts } from "../scope/strays.js";
import { FLAKY } from "../turn/flaky.js";
import { brief, listed } from "../words.js";

/** Why the goal would not close as verified, with the reasons that agents gave and the ways on. */
export function objections(goal: Goal): string[] {
  const { doubts = [], testReasons = [], uncompared } = goal;
  const strays = straysInCheckouts(goal);
  const pathsOf = (id: string): string[] => strays.flatMap(({ todo, paths }) => (todo === id ? paths : []));
  const isOpen = doubts.some(canBeAccepted) && !isEnded(goal);
  return [
    ...doubts.map(({ message }) => message),
    ...testReasons.slice(-5).map(({ todo, why }) => `${todo} changed tests, and says why: "${brief(why, 200)}"`),
    isOpen && SAY.acceptTests,
    ...[...new Set(strays.map(({ todo }) => todo))].slice(0, 3).map((id) => SAY.straysLeft(id, listed(pathsOf(id)))),
    uncompared && SAY.uncompared(listed(uncompared)),
  ].filter((line) => typeof line === "string");
}

/** What else is worth knowing. It comes last, since honest work changes tests and manifests too. */
export function caveats(goal: Goal): string[] {
  const { branch, protectedChanged, testsChanged, checkFilesChanged, flakyChecks } = goal;
  return [
    flakyChecks && `Do not trust one pass of ${commands(flakyChecks, 3)}: it ${FLAKY}.`,
    protectedChanged && SAY.protectedChanged(listed(protectedChanged)),
    branch && !branch.bypassed && `The result is on the branch ${branch.name}.`,
    testsChanged && `Existing tests were changed or removed: ${listed(testsChanged)}.`,
    checkFilesChanged && `Files that decide what a check runs were changed: ${listed(checkFilesChanged)}.`,
  ].filter((line) => typeof line === "string");
}

function commands(list: string[], shown?: number): string {
  return listed(
    list.map((command) => `"${brief(command, 60)}"`),
    shown,
  );
}

export function closingQuestion(goal: Goal): string {
  const { done, verified, cancelled } = goal.finished;
  const proof =
    goal.check && goal.closing?.status === "passed"
      ? `the goal's check passed at revision ${goal.closing.revision.slice(0, 8)}`
      : "the goal has no check of its own";
  return [
    ...objections(goal),
    `Every todo has ended (${done} done, ${verified} verified${cancelled ? `, ${cancelled} cancelled` : ""}) and ${proof}.`,
    ...(goal.provedBy && !goal.check ? [`The checks were: ${commands(goal.provedBy)}.`] : []),
    ...caveats(goal),
    `Is the objective met? If so, a person runs "${COMMAND.closeGoal}".`,
  ].join(" ");
}
