// The runner's end of the line from a sandbox. The socket belongs to one turn, so whoever calls on it is that turn's agent.
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { constants } from "node:os";
import { PassThrough } from "node:stream";
import * as z from "zod/mini";
import type { Environment } from "../system/caller.js";
import { type Inside, type Request, receive, send } from "../system/sandbox/relay.js";
import { Standby } from "./standby.js";

export interface Line extends Pick<Inside, "workspace" | "temp"> {
  socket: string;
  /** The environment that names the turn. Nothing of the caller's own is used. */
  env: Environment;
  /** Runs before each command. */
  before(): Promise<void>;
}

const requestShape = () =>
  z.object({ args: z.array(z.string()), cwd: z.string(), input: z.enum(["none", "sent", "unsure"]) });

async function carryOut(
  line: Line,
  standby: Standby,
  { args, cwd, input }: Request,
  caller: Socket,
  stdin: PassThrough,
): Promise<void> {
  await line.before();
  const { workspace, temp } = line;
  const { child, closed } = standby.carryOut({ args, inside: { workspace, temp, cwd, input } });
  stdin.pipe(child.stdin).on("error", () => {});
  child.stdout.on("data", (bytes: Buffer) => send(caller, { fd: 1, data: bytes.toString("base64") }));
  child.stderr.on("data", (bytes: Buffer) => send(caller, { fd: 2, data: bytes.toString("base64") }));
  // A caller that has gone was interrupted, and its command ends as it would have then.
  if (caller.destroyed) child.kill();
  caller.once("close", () => child.kill());
  const [code, signal] = await closed;
  send(caller, { exit: code ?? 128 + constants.signals[signal] });
}

/** Answers calls for as long as `work` runs. Commands that are still running then are interrupted and waited for. */
export async function withRelay<T>(line: Line, work: () => Promise<T>): Promise<T> {
  const calls = new Map<Socket, Promise<void> | undefined>();
  const standby = new Standby(line.workspace, line.env);
  const server = createServer((caller) => {
    const stdin = new PassThrough();
    calls.set(caller, undefined);
    caller.on("error", () => {});
    const fail = (error: Error): void => {
      send(caller, { fd: 2, data: Buffer.from(`error: ${error.message}\n`).toString("base64") });
      send(caller, { exit: 1 });
    };
    let hasBegun = false;
    receive(caller, (message) => {
      if (hasBegun) {
        const { data } = message as { data?: string };
        if (data === undefined) stdin.end();
        else stdin.write(Buffer.from(data, "base64"));
        return;
      }
      hasBegun = true;
      const call = carryOut(line, standby, requestShape().parse(message), caller, stdin).catch(fail);
      calls.set(caller, call);
      void call.then(() => calls.delete(caller.end()));
    });
    stdin.on("error", () => {});
  });
  try {
    await once(server.listen(line.socket), "listening");
    return await work();
  } finally {
    server.close();
    for (const caller of calls.keys()) caller.destroy();
    await Promise.all([...calls.values(), standby.end()]);
  }
}
