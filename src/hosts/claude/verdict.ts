// How a run of Claude Code ended. Its exit code and `subtype` both mislead, so it is judged by its other fields.
import type { Launch, Verdict } from "../client.js";
import { BAD_SETTING, LIMIT, NO_CREDIT, OUTAGE, OWN_FAILURE, SIGNED_OUT, verdictOfMessage } from "../wordings.js";

export interface Result {
  is_error?: boolean;
  result?: string;
  errors?: string[];
  stop_reason?: string | null;
  terminal_reason?: string;
  api_error?: string;
  api_error_status?: number | null;
}

export interface Retry {
  attempt?: number;
  error?: string;
  error_status?: number | null;
}

/** The codes in a result's `terminal_reason`, `stop_reason` and `api_error`, and in the `error` of a reply or a retry. */
const CODES = new Map<unknown, Verdict>([
  ["max_turns", OWN_FAILURE],
  ["budget_exhausted", OWN_FAILURE],
  ["prompt_too_long", OWN_FAILURE],
  ["max_output_tokens", OWN_FAILURE],
  ["refusal", OWN_FAILURE],
  ["authentication_failed", SIGNED_OUT],
  ["no_credential", SIGNED_OUT],
  ["billing_error", NO_CREDIT],
  ["model_not_found", BAD_SETTING],
  ["usage_limit_reached", LIMIT],
  ["connection_failed", OUTAGE],
  ["server_error", OUTAGE],
]);

/** The delay doubles from half a second, so this retry is announced a little over half a minute after the first. */
const LAST_RETRY = 7;

/** `replyError` is the code on the last reply, which the client writes itself when a request fails. */
export function verdictOfResult(result: Result, replyError: string | undefined, launch: Launch): Verdict {
  const { terminal_reason: reason, stop_reason: stop } = result;
  if (!result.is_error && stop !== "refusal") return { outcome: "succeeded" };
  // The goal's cost limit ends a turn in the ordinary way. A budget in the user's own arguments overrides that one.
  const isGoalsBudget = launch.budgetUsd !== undefined && !launch.args.some((arg) => /^--max-budget-usd/.test(arg));
  if (reason === "budget_exhausted" && isGoalsBudget) return { outcome: "succeeded", unfinished: true };
  if (reason?.startsWith("aborted")) return { outcome: "unknown", message: "it was interrupted" };
  const message = result.result || result.errors?.join("; ") || reason || "its turn failed";
  const meaning = [reason, stop, result.api_error, replyError].map((code) => CODES.get(code)).find(Boolean);
  return meaning ? { ...meaning, message } : verdictOfMessage(message, result.api_error_status ?? undefined);
}

/** The verdict on a retry that is not worth waiting for. The client would go on for three minutes. */
export function verdictOfRetry({ attempt = 1, error = "", error_status: status }: Retry): Verdict | undefined {
  const meaning = CODES.get(error);
  if (meaning?.outcome === "unavailable") return { ...meaning, message: error.replaceAll("_", " ") };
  if (attempt < LAST_RETRY || (status && status < 500)) return undefined;
  return { ...OUTAGE, message: `${status ? `status ${status}` : "no connection"} on ${attempt} attempts` };
}
