import { choiceOf, HOST_NAMES, HOSTS } from "../../hosts/hosts.js";
import { findGoal } from "../../kernel/lookup.js";
import { Refusal } from "../../kernel/refusal.js";
import { count } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import { isConnected } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import type { Watcher } from "../../runner/activity.js";
import { enterRun } from "../../runner/registry.js";
import { type RunInput, run } from "../../runner/run.js";
import type { RunResult } from "../../runner/tally.js";
import type { Flags } from "../../terminal/command.js";
import { type Command, command } from "../../terminal/command.js";
import { lines, next } from "../../terminal/layout.js";
import { isTerminal, STDERR } from "../../terminal/streams.js";
import { style } from "../../terminal/style.js";
import { published } from "../output.js";

/** On a terminal, the turns that are running stay in view below what they print. */
export async function showingTurns<T>(
  session: Session,
  work: (session: Session, watch?: Watcher) => Promise<T>,
): Promise<T> {
  if (session.env.TERM === "dumb" || !(await isTerminal(STDERR))) return work(session);
  const view = (await import("../live-view.js")).liveView();
  try {
    return await work({ ...session, log: view.log }, view.watch);
  } finally {
    view.close();
  }
}

/** A run of one goal is listed, so that `status` shows it and `stop` ends it. */
async function runEntered(session: Session, input: RunInput): Promise<RunResult> {
  const goal =
    session.dryRun || !isConnected(session) ? undefined : findGoal((await lookAt(session)).state, session.goalId);
  const entered = goal && !(goal instanceof Refusal) ? enterRun(session, goal.id, false) : undefined;
  try {
    return await showingTurns(session, (shown, watch) => run(shown, input, watch));
  } finally {
    entered?.leave();
  }
}

function render(result: RunResult): string {
  const { turns_run, exit_code, gate, decision } = result;
  return lines(
    exit_code > 128
      ? `Interrupted after ${count(turns_run, "turn")}.`
      : turns_run > 0 && `Ran ${count(turns_run, "turn")}.`,
    result.message,
    gate && `${style.yellow(gate.id)}  ${gate.question}`,
    decision === "ask" && result.message.endsWith("…") && style.dim('"loopx status" shows the whole question.'),
    decision !== "continue" && decision !== "repair" && next(result.next),
  );
}

export const RUN_FLAGS: Flags = {
  "--host <name>": `the agent that does the work: ${choiceOf(HOST_NAMES)}; words after -- go to it. In a list such as A:MODEL,B the next takes over at a limit`,
  "--model <name>": "the host's model",
  "--allow <pattern>…": 'also let the agent use this command, such as "git diff *", or this tool of its host',
  "--sandbox": "confine the worker and its checks; inside, any command is allowed",
  "--no-sandbox": "run the worker and its checks with your rights, also on a goal that had a sandbox",
  "--allow-write <path>…": "also let the sandbox write there",
  "--allow-read <path>…": "let the sandbox read these credentials",
  "--allow-env <name>…": "pass this secret-looking variable into the sandbox",
  "--workers <n>": "run this many at once, each in its own git worktree",
  "--setup <command>": "prepares each new worktree",
  "--plan-host <name>": "the agent that plans, given as for --host",
  "--review-host <name>": "the agent that reviews each finished todo, given as for --host",
  "--review-command <command>": "a shell command that does that instead",
  "--once": "run one turn",
  "--turns <n>": "run at most this many",
  "--timeout <duration>": "how long the worker may take in one turn (default 1h)",
  "--wait": "sleep through waits and questions instead of exiting",
  "--plan": "stop for a person's approval once the goal has a plan",
  "--done-on-success": "a worker that exits 0 has finished its todo, if the check agrees",
};

export const commands: Command[] = [
  command({
    name: "run",
    summary: "Run turns with a worker until the goal is proved or a person is needed",
    args: { command: "[command...]" },
    flags: RUN_FLAGS,
    examples: [
      ...HOST_NAMES.flatMap((name) => {
        const { exampleFlags } = HOSTS[name];
        return exampleFlags ? ["loopx run --host", name, ...exampleFlags].join(" ") : [];
      }),
      "loopx run -- ./my-agent.sh",
      "loopx run --once --done-on-success -- make nightly",
    ],
    writes: true,
    run: async (session, input: RunInput) => published(session, await runEntered(session, input)),
    text: render,
    exitCode: (result) => result.exit_code,
  }),
];
