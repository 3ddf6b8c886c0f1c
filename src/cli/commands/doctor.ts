import { type Diagnosis, doctor } from "../../operations/doctor/doctor.js";
import { type Command, command } from "../../terminal/command.js";
import { lines, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";

function render({ checks, message }: Diagnosis): string {
  const colours = { ok: style.green, warn: style.yellow, fail: style.red };
  const rows = checks.flatMap(({ status, name, message: finding, hint }) => [
    [colours[status](status), name, finding],
    ...(hint ? [["", "", style.cyan(hint)]] : []),
  ]);
  return lines(table(rows), message);
}

export const commands: Command[] = [
  command({
    name: "doctor",
    summary: "Check that nothing is broken, and show the decision",
    flags: {
      "--deep": "also replay the history, measure the checkpoints, and try git and the sandbox",
      "--fix": "repair what is damaged, and keep the old files",
    },
    writes: true,
    run: doctor,
    text: render,
    textOnFailure: true,
  }),
];
