import type { Session } from "../../operations/core/session.js";
import type { Detached } from "../../runner/go/detach.js";
import type { GoInput } from "../../runner/go/flags.js";
import type { GoResult } from "../../runner/go/go.js";
import { go, runNight } from "../../runner/go/go.js";
import { stop } from "../../runner/registry.js";
import { type Command, command } from "../../terminal/command.js";
import { lines, table } from "../../terminal/layout.js";
import { QUOTA_FLAGS } from "../../terminal/quota-flags.js";
import { published } from "../output.js";
import { renderNight } from "../render/night.js";
import { PLAN_FLAGS } from "./goal.js";
import { RUN_FLAGS, showingTurns } from "./run.js";

/** `detached` is how a night that `--detach` started gets its flags. */
function start(
  session: Session,
  { detached, ...input }: GoInput & { detached?: string },
): Promise<GoResult | Detached> {
  if (detached !== undefined) return runNight(session, JSON.parse(detached), undefined, true);
  return showingTurns(session, async (shown, watch) => {
    const result = await go(shown, input, watch);
    return "pid" in result ? result : published(session, result);
  });
}

function renderDetached({ pid, goal_id, branch }: Detached): string {
  if (pid === null) return `${goal_id} would be worked on ${branch ? `on the branch ${branch}` : "in this folder"}.`;
  return lines(
    `It runs as process ${pid}, and you can close this terminal.`,
    table([
      ["Look:", "loopx status, or loopx logs --follow"],
      ["End it:", "loopx stop"],
    ]),
  );
}

export const commands: Command[] = [
  command({
    name: "go",
    summary: "Have an agent work on a goal until it is proved or needs you; with no text, go on",
    args: { text: "[text]", command: "[command...]" },
    takesTextAndProgram: true,
    flags: {
      "--detach": "run in the background, wait for answers, and end when only closing is left",
      "--here": "work in this checkout, and not on a branch of its own",
      ...PLAN_FLAGS,
      "--check <command>": "the command that proves it (default: the project's test command)",
      ...RUN_FLAGS,
      "--host <name>": `${RUN_FLAGS["--host <name>"]} (default: the first that is installed)`,
      "--setup <command>": "prepares each worktree (default: the install that the lock file calls for)",
      "--sandbox": "fail where the system has no sandbox (default: use one if it has)",
      "--wait": "also sleep through questions",
      "--no-plan": "skip the planning turn",
      "--every <duration>": "the goal is a job that recurs",
      ...QUOTA_FLAGS,
    },
    hiddenFlags: ["--detached <plan>"],
    examples: [
      'loopx go "Clear the open bugs" --detach',
      'loopx go "Make the tests pass" --check "npm test" -- ./my-agent.sh',
      "loopx go",
    ],
    writes: true,
    run: start,
    text: (result) => ("pid" in result ? renderDetached(result) : renderNight(result)),
    exitCode: (result) => ("pid" in result ? 0 : result.exit_code),
  }),
  command({
    name: "stop",
    summary: "End a goal's run on this machine, keeping its work",
    writes: true,
    run: stop,
    text: ({ stopped: [run] }) =>
      run ? `Stopped ${run.goal_id}. Its work is kept, and "loopx go" goes on with it.` : "Nothing is running.",
  }),
];
