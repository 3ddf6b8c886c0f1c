import { realpathSync } from "node:fs";
import { choiceOf, EXAMPLE_HOST, HOST_NAMES } from "../../hosts/hosts.js";
import type { Schedule, ScheduleInput } from "../../operations/setup/schedule/schedule.js";
import { type Command, command, lazy } from "../../terminal/command.js";
import { lines, next } from "../../terminal/layout.js";

function render({ files, out, next: activation }: Schedule): string {
  if (out)
    return lines(
      files.map(({ name }) => `${out}/${name}`),
      next(activation),
    );
  return files
    .map(({ name, content }) => (files.length > 1 ? `# ${name}\n${content}` : content))
    .join("\n")
    .trimEnd();
}

export const commands: Command[] = [
  command({
    name: "heartbeat-prompt",
    summary: "Print the prompt for a host's own scheduler",
    run: lazy(() => import("../../operations/status/heartbeat.js"), "heartbeatPrompt"),
    text: ({ task_body }) => task_body,
  }),
  command({
    name: "schedule",
    summary: "Print a scheduler's entry that runs a turn when one is due",
    args: { scheduler: "<cron|systemd|launchd>", command: "[command...]" },
    flags: {
      "--every <duration>": "how often to look (default 15m)",
      "--host <host>": `the worker: ${choiceOf(HOST_NAMES)}`,
      "--model <name>": "the host's model",
      "--allow <command>…": "a command that the host may run",
      "--timeout <duration>": "how long the worker may take in one turn (default 1h)",
      "--done-on-success": "a worker that exits 0 has finished its todo, if the check agrees",
      "--out <dir>": "write the files there, and print the command that turns them on",
    },
    examples: [
      "loopx schedule cron --every 30m -- ./my-agent.sh",
      `loopx schedule systemd --host ${EXAMPLE_HOST} --out ~/.config/loopx`,
    ],
    writes: true,
    run: async (session, input: ScheduleInput) => {
      const { schedule } = await import("../../operations/setup/schedule/schedule.js");
      const { hire } = await import("../../runner/hire.js");
      return schedule(session, input, {
        bin: realpathSync(process.argv[1] as string),
        findWorker: (tick, host, command) =>
          hire(tick, { host, command }, (worker) => ({ worker, timeoutMs: 0 }), false),
      });
    },
    text: render,
  }),
];
