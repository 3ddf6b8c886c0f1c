// Calling an extension's provider for a probe, an effect, a readback or a command.

import { type Call, callProvider, findProvider, type Provider } from "../../extensions/call.js";
import { isContent, questionOn, quoted } from "../../extensions/outgoing.js";
import type { Reply, Request } from "../../extensions/protocol.js";
import type { ProviderCall } from "../../kernel/model.js";
import { sha256 } from "../../system/digest.js";
import { asLoopxError, LoopxError } from "../../system/errors.js";
import type { Place } from "../../system/git.js";
import { mask } from "../../system/secrets.js";
import { plain } from "../../system/text.js";
import type { Session } from "../core/session.js";

export function homeOf({ project, env }: Session): Place {
  return { root: project.root, env };
}

export function providerFor(session: Session, kind: Request["kind"], name: string): Provider {
  return findProvider(homeOf(session), kind, name);
}

/** The gate that covers one provider's effect with exactly this input: its authority, and words that show all of it. */
export function approvalOver(call: ProviderCall): { grants: string; question: string } {
  const { provider, input } = call;
  return {
    grants: `${provider}:${sha256(JSON.stringify(input)).slice(0, 16)}`,
    question: isContent(call)
      ? questionOn(call)
      : `Run ${provider} with this input?\n${quoted(JSON.stringify(input, null, 2))}`,
  };
}

/** A copy with every text made plain and masked. */
export async function cleaned<T>(session: Session, value: T): Promise<T> {
  if (typeof value === "string") return (await mask(plain(value), session.env)) as T;
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return (await Promise.all(value.map((item) => cleaned(session, item)))) as T;
  return Object.fromEntries(await cleaned(session, Object.entries(value))) as T;
}

/** Whatever goes wrong, also a missing grant, is a `fault`. Text comes back masked; `data` does not. */
export async function ask(
  session: Session,
  kind: Request["kind"],
  { provider, input }: ProviderCall,
  call: Omit<Call, "input" | "cwd" | "signal"> = {},
): Promise<Reply & { fault?: string }> {
  try {
    const options = { ...call, input, cwd: session.project.workspace, signal: session.signal() };
    const result = await callProvider(homeOf(session), providerFor(session, kind, provider), options);
    if ("fault" in result) return result;
    const { data, ...said } = result.reply;
    return { ...(await cleaned(session, said)), data };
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
