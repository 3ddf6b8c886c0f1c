import { count } from "../../kernel/words.js";
import { type RunResult, run } from "../../runner/run.js";
import { type Command, command } from "../command.js";
import { lines, next } from "../render/common.js";
import { decisionLine } from "../render/packet.js";
import { style } from "../render/style.js";

function render(result: RunResult): string {
  const { turns_run, exit_code, gate, decision } = result;
  return lines(
    exit_code > 128
      ? `Interrupted after ${count(turns_run, "turn")}.`
      : turns_run > 0 && `Ran ${count(turns_run, "turn")}.`,
    decisionLine(result),
    gate && `${style.yellow(gate.id)}  ${gate.question}`,
    decision !== "continue" && decision !== "repair" && next(result.next),
  );
}

export const commands: Command[] = [
  command({
    name: "run",
    summary: "Run turns with a worker until the goal is proved or a person is needed",
    args: { command: "[command...]" },
    flags: {
      "--once": "run one turn",
      "--turns <n>": "run at most this many",
      "--timeout <duration>": "how long the worker may take in one turn (default 1h)",
      "--wait": "sleep through waits and questions instead of exiting",
      "--plan": "stop for a person's approval once the goal has a plan",
      "--done-on-success": "a worker that exits 0 has finished its todo, if the check agrees",
    },
    examples: ["loopx run -- ./my-agent.sh", "loopx run --once --done-on-success -- make nightly"],
    writes: true,
    run,
    text: render,
    exitCode: (result) => result.exit_code,
  }),
];
