import { readHookCall } from "../../hosts/hooks/call.js";
import { closeSession, openSession, type Session } from "../../operations/core/session.js";
import { sessionStarted, sessionStopping } from "../../operations/setup/hooks/hooks.js";
import { limitError, usageError } from "../../system/errors.js";
import { type Command, command } from "../../terminal/command.js";
import { STDOUT, write } from "../../terminal/streams.js";

const EVENTS = new Map([
  ["start", sessionStarted],
  ["stop", sessionStopping],
]);

const MAX_PAYLOAD_CHARS = 8 << 20;

async function readPayload(): Promise<string> {
  if (process.stdin.isTTY) throw usageError("A host calls this, with its JSON on stdin.");
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_PAYLOAD_CHARS) throw limitError("The host's JSON is past the limit of 8 MiB.");
  }
  return text;
}

async function answerHost(given: Session, { event = "" }: { event?: string }): Promise<object> {
  const handle = EVENTS.get(event);
  if (!handle) throw usageError("Name an event: start or stop.");
  const call = await readHookCall(await readPayload(), given.env);
  // A host may start its hooks outside the project, and then names the folder.
  const session = given.project.connected ? given : openSession({ cwd: call.cwd, env: given.env }, given.workflows);
  try {
    const reply = await handle(session, call);
    if (reply) write(STDOUT, `${JSON.stringify(reply)}\n`);
    return {};
  } finally {
    if (session !== given) await closeSession(session);
  }
}

export const commands: Command[] = [
  command({
    name: "hook",
    summary: "Answer a host's hook (install sets these up); always exits 0",
    args: { event: "<start|stop>" },
    ownsStdout: true,
    run: answerHost,
    text: () => "",
  }),
];
