// `loopx` inside a sandbox, where the state is out of reach. It hands its command line to the runner, and prints the reply.
import { connect } from "node:net";
import { type Reply, receive, send } from "../system/sandbox/relay.js";
import { STDERR, write } from "../terminal/streams.js";
import { inputOnStdin } from "./input-on-stdin.js";

/** Any other command leaves stdin alone, since it may be a loop's list or the rest of a script. */
function readsStdin(args: readonly string[]): boolean {
  const isServer = ["mcp", "hook"].some((word) => args.includes(word)) && !args.includes("--help");
  return isServer || args.some((arg) => /^(--[\w-]+=)?-$/.test(arg));
}

export async function relay(socket: string, args: string[]): Promise<never> {
  const input = args.includes("effect") && args.includes("run") ? await inputOnStdin() : "none";
  const runner = connect(socket);
  send(runner, { args, cwd: process.cwd(), input });
  if (readsStdin(args)) {
    process.stdin.on("data", (bytes: Buffer) => send(runner, { fd: 0, data: bytes.toString("base64") }));
    process.stdin.on("end", () => send(runner, { fd: 0 }));
  } else send(runner, { fd: 0 });
  receive(runner, (message) => {
    const reply = message as Reply;
    if ("exit" in reply) process.exit(reply.exit);
    write(reply.fd, Buffer.from(reply.data ?? "", "base64"));
  });
  await new Promise((resolve) => runner.on("error", () => {}).on("close", resolve));
  write(STDERR, "error: This turn's runner does not answer, so the turn is over. Stop working on it.\n");
  process.exit(1);
}
