// The provider's side of the protocol, for those that ship with loopx.
import { json } from "node:stream/consumers";
import { setFlagsFromString } from "node:v8";
import type { output, ZodMiniType } from "zod/mini";
import { shaped } from "../system/shape.js";
import type { Reply, Request } from "./protocol.js";

type Handlers = { [Kind in Request["kind"]]?: Record<string, (request: Request) => Promise<Reply>> };

export function inputAs<S extends ZodMiniType>(schema: S, input: unknown): output<S> {
  return shaped(schema, input, (problem) => new Error(`In the input, ${problem}`));
}

export function failure(cause: unknown): { error: string } {
  // An IMAP server's reason is in responseText, and a failed fetch's in its cause.
  const { message, responseText, cause: inner } = cause as Error & { responseText?: string; cause?: Error };
  return { error: [message, responseText, inner?.message].filter(Boolean).join(": ") || String(cause) };
}

async function answer(handlers: Handlers, request: Request, prepare?: () => Promise<void>): Promise<Reply> {
  const { kind, name } = request;
  const unready = await prepare?.().catch(failure);
  if (unready) return unready;
  try {
    return (await handlers[kind]?.[name]?.(request)) ?? { error: `There is no ${kind} "${name}".` };
  } catch (error) {
    // An error would say that nothing happened. With no reply, the effect is unknown until its readback says.
    if (kind === "effect") throw error;
    return failure(error);
  }
}

/** `prepare` runs before the handler. If it fails, nothing has happened, and the reply says why. */
export async function serve(handlers: Handlers, prepare?: () => Promise<void>): Promise<void> {
  // The parser behind `fetch` is WebAssembly. Optimising it costs more than a provider's few requests can win back.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  try {
    const reply = await answer(handlers, (await json(process.stdin)) as Request, prepare);
    process.stdout.write(JSON.stringify(reply), () => process.exit(0));
  } catch (error) {
    process.stderr.write(`${error instanceof Error ? error.message : error}\n`, () => process.exit(1));
  }
}
