import type { Listening, ServeInput } from "../../dashboard/server/serve.js";
import { type Command, command } from "../../terminal/command.js";
import { STDOUT } from "../../terminal/streams.js";
import { print, printJson } from "../output.js";
import { wantsJson } from "../words.js";

function announce(listening: Listening): void {
  if (wantsJson()) {
    printJson({ ok: true, ...listening });
    return;
  }
  const access = listening.read_only
    ? "It is read-only, since an agent started it."
    : "Whoever has this address can answer as you.";
  print(STDOUT, `The dashboard is at ${listening.url}\n${access} Ctrl-C stops it.\n`);
}

export const commands: Command[] = [
  command({
    name: "dashboard",
    summary: "See what needs you, what got done and what it cost, in a browser",
    flags: {
      "--port <n>": "the port on 127.0.0.1 (default: the project's usual one, or any that is free)",
      "--no-open": "print the address, and open no browser",
    },
    examples: ["loopx dashboard", "loopx dashboard --port 4400 --no-open"],
    run: async (session, input: ServeInput) =>
      (await import("../../dashboard/server/serve.js")).serve(session, input, announce),
    ownsStdout: true,
    text: () => "",
  }),
];
