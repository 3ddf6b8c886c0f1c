// All that the kernel knows of the command line: the commands that its hints give, and the sentences that name a flag.
// A rule refers to them by name, so a change of spelling touches no rule.
import type { Grant } from "./model.js";
import { shellWord } from "./words.js";

export const COMMAND = {
  startGoal: 'loopx start-goal --goal-text "…"',
  shouldRun: "loopx quota should-run",
  update: "loopx todo update",
  listEffects: "loopx effect list",
  listAllGates: "loopx gate list --all",
  listGates: "loopx gate list",
  listAllTodos: "loopx todo list --all",
  listTodos: "loopx todo list",
  status: "loopx status",
  closeGoal: "loopx goal close",
  listMonitors: "loopx monitor list",
  listGoals: "loopx goal list",
  claim: "loopx todo claim",
  complete: "loopx todo complete",
  quotaStatus: "loopx quota status",
  reviewPacket: "loopx review-packet",
  listAgents: "loopx agent list",
  history: "loopx history",
  go: "loopx go",
  runTeam: "loopx run --workers N",
  runReviewer: "loopx run --agent-id reviewer --host HOST",
  gitStatus: "git status",
  gitPull: "git pull --ff-only",
  goalFlag: (id: string, isOneOfSeveral: boolean): string => (isOneOfSeveral ? ` --goal-id ${id}` : ""),
  logs: (id: string): string => `loopx logs ${id}`,
  showGoal: (id: string): string => `loopx goal show ${id}`,
  showTodo: (id: string): string => `loopx todo show ${id}`,
  explainTodo: (id: string): string => `loopx todo why ${id}`,
  claimTodo: (id: string): string => `loopx todo claim ${id}`,
  releaseTodo: (id: string): string => `loopx todo release ${id}`,
  reconcileEffect: (id: string): string => `loopx effect reconcile ${id}`,
  pollMonitor: (id: string): string => `loopx monitor poll ${id}`,
  confirmCommit: (id: string): string => `loopx todo arrived ${id}`,
  setQuota: (flag: string): string => `loopx quota set ${flag}`,
  diff: (id: string): string => `loopx diff ${id}`,
  undo: (id: string): string => `loopx undo ${id}`,
  undoStrays: (id: string): string => `loopx undo ${id} --out-of-scope`,
  removeLink: (id: string, dependency: string): string => `todo edit ${id} --remove-after ${dependency}`,
  askFor: (id: string, authority: string): string => `loopx gate ask "May ${id} ${authority}?" --grants ${authority}`,
} as const;

/** The flag that raises each lifetime limit. */
export const CAP_FLAGS = {
  turns: "--max-turns N",
  tokens: "--max-tokens N",
  cost: "--max-cost-usd X",
  deadline: "--deadline TIME",
} as const;

export const SAY = {
  addToAnswer: 'To tell the workers more, run "loopx note add TEXT".',
  proofWeakened: (id: string, doubts: string): string =>
    `${id} is not done: its check passes, but not on the tests that it started with.\n${doubts}\nPut the tests back and mend the code. If they really have to change, say why with "loopx todo complete --tests-changed WHY", and a person will read it. If the work cannot be done, ask with "loopx todo update --status blocked --note WHY".`,
  weakenedAgain: 'If the tests should change, say so. The todo is then finished with "--tests-changed WHY".',
  acceptedOnlyTodos: (ids: string): string =>
    `A person accepted the changed tests of ${ids}. Closing compares the tests of the whole goal, so it takes --accept-tests too.`,
  acceptTests:
    'If these changes to the tests are right, "loopx goal close --accept-tests" closes the goal as verified.',
  comparedAtClosing:
    '"loopx goal close" compares the tests of the whole goal afresh, and is verified if later work has mended this. If the changes to the tests are right, add --accept-tests.',
  hiddenCheckFails: 'The hidden check fails. A person sees why with "loopx goal close".',
  hiddenCheckRefusal:
    'The hidden check fails, so the goal stays open. Add a todo that says what is wrong, or close it unverified with "loopx goal close --force --note WHY".',
  straysLeft: (id: string, files: string): string =>
    `${id} changed files out of scope, so the goal cannot close as verified: ${files}. Take them back with "loopx undo ${id} --out-of-scope", or keep them with "loopx goal close --accept-scope".`,
  uncompared: (turns: string): string =>
    `The files from before ${turns} are gone, so loopx cannot tell all that changed, and the goal cannot close as verified. If you have read the changes, "loopx goal close --accept-scope" keeps them.`,
  pinNeedsApproval: "--pin-revision pins an approval, so it needs --needs-approval.",
  paused: (id: string): string =>
    `The goal ${id} is paused until a person resumes it with "loopx goal resume --goal-id ${id}".`,
  severalGoals: (ids: string): string => `There are several goals: ${ids}. Name one with --goal-id.`,
  outOfScope: (id: string, files: string, bounds: string, headMoved: string): string =>
    `These changes are outside the scope of ${id}, or protected: ${files} (${bounds}). Move them, take them back with "loopx undo --out-of-scope", or ask a person with "todo update --status blocked --note WHY".${headMoved && `${headMoved} If so, ask in that way. A person who holds the turn keeps them with "todo update --accept-scope".`}`,
  protectedChanged: (files: string): string =>
    `Protected files have changed since the goal first had --protect: ${files}.`,
  todosOpen: (howMany: string, ids: string): string =>
    `The goal still has ${howMany}: ${ids}. Finish them, cancel them (a recurring one never finishes), or close it unverified with --force --note WHY.`,
  notMerged: (ids: string): string =>
    `The work of ${ids} is not merged yet. "loopx go" or "loopx run --workers N" merges it.`,
  noEvidence: (id: string): string =>
    `${id} has no check and no file changed, so say what shows that it is done, with --evidence-path, --evidence or --note.`,
  makeRecurring: (id: string): string =>
    `If this is a periodic check, make it recurring with "loopx todo edit ${id} --every 5m", and then answer.`,
  longerLease: "See why the worker stops, or claim with a longer --ttl.",
  moreBudget: 'Raise the limit with "loopx quota set", or split the todo into smaller ones.',
  seeLogs: (id: string): string => `See why in "${COMMAND.logs(id)}".`,
  saysOutage: "In an outage a script can exit 75, and loopx then waits at no cost.",
  longerTimeout: "If it ran out of time, give it a longer --timeout.",
  mendCheck: (id: string): string => `Install what it needs, or change it: "loopx todo edit ${id} --check …".`,
  checkNeverFailed: (id: string): string =>
    `Its check passes, but loopx never saw it fail, so that alone proves no work. If nothing is left to do, answer and run "loopx todo complete ${id}". Otherwise give it a check that fails until the work is done.`,
  needsSetup: 'A team\'s worktrees lack what git ignores. Answer, and run again with a --setup such as "npm ci".',
  goOnOrSplit: (turns: string): string =>
    `Go on for another ${turns}, or split it? If it is a periodic job, give it --every.`,
} as const;

/** Said wherever the history leaves this machine. */
export const CHECKPOINTS_STAY =
  'Checkpoints stay on this machine, so "loopx diff" and "loopx undo" work only where a turn ran.';

/** The flags of a run that would allow the same. */
export function flagsOf({ allow = [], write = [] }: Grant): string {
  return [
    ...allow.map((value) => `--allow ${shellWord(value)}`),
    ...write.map((path) => `--allow-write ${shellWord(path)}`),
  ].join(" ");
}
