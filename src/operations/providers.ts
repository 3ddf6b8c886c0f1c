// Calling an extension's provider for a probe, an effect, a readback or a command.
import { type Call, callProvider, findProvider, type Provider } from "../extensions/call.js";
import type { Reply, Request } from "../extensions/protocol.js";
import type { Home } from "../extensions/registry.js";
import type { ProviderCall } from "../kernel/model.js";
import { sha256 } from "../system/digest.js";
import { asLoopxError, LoopxError } from "../system/errors.js";
import { mask } from "../system/secrets.js";
import { plain } from "../system/text.js";
import type { Session } from "./session.js";

export function homeOf({ project, env }: Session): Home {
  return { root: project.root, env };
}

export function providerFor(session: Session, kind: Request["kind"], name: string): Provider {
  return findProvider(homeOf(session), kind, name);
}

/** The authority that covers one provider's effect with exactly this input. */
export function authorityOver({ provider, input }: ProviderCall): string {
  return `${provider}:${sha256(JSON.stringify(input)).slice(0, 16)}`;
}

/** Whatever goes wrong, also a missing grant, is a `fault`. Text comes back masked; `data` does not. */
export async function ask(
  session: Session,
  kind: Request["kind"],
  { provider, input }: ProviderCall,
  call: Omit<Call, "input" | "cwd" | "signal"> = {},
): Promise<Reply & { fault?: string }> {
  const clean = async <T extends string | undefined>(text: T): Promise<T> =>
    (text && ((await mask(plain(text), session.env)) as T)) as T;
  try {
    const options = { ...call, input, cwd: session.project.workspace, signal: session.signal() };
    const result = await callProvider(homeOf(session), providerFor(session, kind, provider), options);
    if ("fault" in result) return { fault: await clean(result.fault) };
    const { output, error, todos, ...rest } = result.reply;
    const proposed =
      todos &&
      (await Promise.all(
        todos.map(async ({ key, text, note }) => ({ key, text: await clean(text), note: await clean(note) })),
      ));
    return { ...rest, output: await clean(output), error: await clean(error), todos: proposed };
  } catch (error) {
    const known = asLoopxError(error);
    if (!known) throw error;
    return { fault: known.message };
  }
}

/** Runs one of an extension's commands, and throws if it fails. */
export async function askCommand(session: Session, call: ProviderCall): Promise<{ output: string; data: unknown }> {
  providerFor(session, "command", call.provider);
  const { fault, error = fault, output = "", data = null } = await ask(session, "command", call);
  if (error !== undefined) throw new LoopxError("extension_failed", error, { hint: "loopx extension doctor" });
  return { output, data };
}
