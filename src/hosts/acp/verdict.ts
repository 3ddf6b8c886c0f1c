// What the end of a prompt means.
import type { Verdict } from "../client.js";
import { OWN_FAILURE, SIGNED_OUT, verdictOfMessage } from "../wordings.js";

const AUTH_REQUIRED = -32000;

export function verdictOfStop(reason: unknown): Verdict {
  if (reason === "end_turn") return { outcome: "succeeded" };
  if (reason === "max_tokens" || reason === "max_turn_requests") return { outcome: "succeeded", unfinished: true };
  if (reason === "refusal") return { ...OWN_FAILURE, message: "the model refused to go on" };
  return { outcome: "unknown", message: `it stopped with the reason ${JSON.stringify(reason)}` };
}

/** An error's message is often only "Internal error", with the cause in its data. Some agents give an HTTP status as the code. */
export function verdictOfError(error: unknown): Verdict {
  const { code = 0, message, data } = error as { code?: number; message?: string; data?: unknown };
  const said = [message, typeof data === "string" ? data : JSON.stringify(data)].filter(Boolean).join(": ");
  const verdict = verdictOfMessage(said, code >= 400 && code < 600 ? code : undefined);
  return verdict.outcome === "unknown" && code === AUTH_REQUIRED ? { ...SIGNED_OUT, message: said } : verdict;
}
