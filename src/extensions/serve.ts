// The provider's side of the protocol, for those that ship with loopx.
import { json } from "node:stream/consumers";
import type { Reply, Request } from "./protocol.js";

export type Handlers = { [Kind in Request["kind"]]?: Record<string, (request: Request) => Promise<Reply>> };

/** A handler that throws gives no reply, which leaves an effect unknown until its readback says. */
export async function serve(handlers: Handlers): Promise<void> {
  try {
    const request = (await json(process.stdin)) as Request;
    const reply = (await handlers[request.kind]?.[request.name]?.(request)) ?? {
      error: `There is no ${request.kind} "${request.name}".`,
    };
    process.stdout.write(JSON.stringify(reply), () => process.exit(0));
  } catch (error) {
    process.stderr.write(`${error instanceof Error ? error.message : error}\n`, () => process.exit(1));
  }
}
