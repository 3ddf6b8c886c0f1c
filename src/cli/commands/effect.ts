import { brief } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import { warn } from "../../operations/core/session.js";
import { listEffects, type RunEffectInput, reconcileEffect, runEffect } from "../../operations/effects/effects.js";
import { usageError } from "../../system/errors.js";
import { type Command, command, type Flags, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, localTime, more, table } from "../../terminal/layout.js";
import { inputOnStdin } from "../input-on-stdin.js";

/** An effect gets no stdin, since its key and its approval cover only what its command line shows. */
async function refuseStdin(session: Session): Promise<void> {
  const input = session.inside?.input ?? (await inputOnStdin());
  const remedy = "Redirect inside the command, as in -- sh -c 'COMMAND < FILE'. If it needs no input, add < /dev/null.";
  if (input === "sent")
    throw usageError(`There is input on stdin, which an effect does not get. Nothing was run. ${remedy}`);
  if (input === "unsure") warn(session, `An effect gets no stdin, so anything sent there is left unread. ${remedy}`);
}

const READBACK: Flags = {
  "--readback <command>": "tells whether it happened: exit 0 yes, 1 no, anything else unknown",
};

export const commands: Command[] = [
  command({
    name: "effect run",
    summary: "Run a command at most once for its key",
    args: { command: "<command...>" },
    flags: {
      "--key <key>": "names this one action for ever",
      ...READBACK,
      "--timeout <duration>": "after this its outcome is unknown (default 10m)",
      "--needs-approval <authority>": "the caller's open turn has to hold this",
      "--provider <name>": "use an extension's effect, such as mail.send",
      "--input <json>": "what to pass to the provider",
      "--retry": "run a failed effect again",
    },
    examples: ['loopx effect run --key tag-1.2 --readback "git rev-parse -q --verify refs/tags/v1.2" -- git tag v1.2'],
    writes: true,
    run: async (session, input: RunEffectInput) => {
      await refuseStdin(session);
      return runEffect(session, input);
    },
    text: ({ effect, ran }) => {
      if (effect.status !== "applied")
        return effect.status === "running"
          ? `"${effect.key}" would be running: ${effect.command}`
          : `"${effect.key}" is ${effect.status}, and would not run unless a readback said that it did not happen.`;
      return ran ? `Applied "${effect.key}".` : `"${effect.key}" was applied already, and did not run again.`;
    },
  }),
  command({
    name: "effect reconcile",
    summary: "Ask the readback whether an effect happened",
    args: { key: "<key>" },
    flags: READBACK,
    writes: true,
    run: reconcileEffect,
    text: ({ effect }) => `"${effect.key}" is ${effect.status}.`,
  }),
  command({
    name: "effect list",
    summary: "List effects",
    flags: LIMIT_FLAG,
    run: listEffects,
    text: ({ effects, remaining }) =>
      lines(
        more(remaining),
        table(
          effects.map((effect) => [effect.key, effect.status, localTime(effect.started_at), brief(effect.command, 60)]),
        ),
      ) || "No effect has run.",
  }),
];
