// What an agent in an open session is told. None of it depends on the state, so the files can be
// committed, and rewriting them does not move the workspace's revision.

export const DESCRIPTION =
  "Work on a long task in bounded, checked turns with loopx. Use it when the user names loopx, or asks to start or continue a loopx goal.";

const TURN = `1. Run \`loopx quota should-run\`. Exits 10, 11 and 12 are answers, not failures.
   - \`continue\` or \`repair\`: go on.
   - \`ask\`: show the user the question, and stop. Only a person answers a gate or closes a goal.
   - \`wait\` or \`stop\`: say why, and stop.
2. Run \`loopx todo claim\`, unless your turn is open already. Work on that todo alone, within its scope.
   Never weaken, skip or remove a test to make a check pass: loopx runs the old tests too.
3. Write back once:
   - finished: \`loopx todo complete --note "SUMMARY"\` (loopx runs the check, and refuses if it fails)
   - finished, and existing tests had to change: add \`--tests-changed "WHY"\`, which a person reads
   - not finished: \`loopx todo update --note "WHAT THE NEXT TURN NEEDS"\`
   - it cannot be done honestly, or only a person can decide: \`loopx todo update --status blocked --note "QUESTION"\`
4. Run \`loopx quota spend-slot\`.

Run each loopx command by itself. Follow a refusal's hint, and never edit \`.loopx/\`.`;

export function skill(task: string): string {
  return `${task}

## Start
With no task, skip to the turns. Otherwise run \`loopx status\`, and unless a goal already covers the task, start one:

\`\`\`sh
loopx start-goal --goal-text - <<'LOOPX_TASK'
the task, in the user's words
LOOPX_TASK
\`\`\`

Then plan it as a few todos, each with a command that fails now and passes when the todo is done:
\`loopx todo add "TEXT" --check "COMMAND"\`, with \`--after ID\` where order matters.

## Turns
Repeat these steps until the first one tells you to stop.

${TURN}`;
}

export const LOOP = `Do one turn of this project's loopx goal.

${TURN}

Then pace the loop by \`scheduler_hint\` in \`loopx quota should-run --json\`: for \`run_now\` wake as soon as you can, for
\`sleep\` after \`wait_seconds\`, for \`await_human\` after the longest delay, and for \`stop\` end the loop.`;

export const PROJECT_RULES = `## loopx
This project keeps long tasks in loopx. When you are asked to work on its goal, \`loopx doctor\` shows whether a turn
may run, and a turn goes as follows. If a prompt has already handed you a todo, follow that prompt instead.

${TURN}`;

/**
 * The host runs these without asking, so none may be able to give loopx a new command to run.
 * That leaves out all that takes a check, a probe, an effect or a worker, and `start-goal` with any other flag.
 */
export const PRE_APPROVED = [
  "start-goal --goal-text -",
  "doctor",
  "doctor --json",
  ...[
    "status",
    "quota should-run",
    "quota spend-slot",
    "goal show",
    "todo list",
    "todo show",
    "todo why",
    "todo claim",
    "todo renew",
    "todo release",
    "todo update",
    "todo complete",
    "gate ask",
    "gate list",
    "note add",
    "note list",
  ].map((name) => `${name} *`),
];
