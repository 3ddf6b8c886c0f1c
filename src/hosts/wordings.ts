// What the errors of clients and model providers mean, by their wording. Most clients pass on a sentence and no code.
import type { Verdict } from "./client.js";

type Meaning = Omit<Verdict, "message">;

export const NO_CREDIT: Meaning = { outcome: "unavailable", lacks: "credit" };
export const SIGNED_OUT: Meaning = { outcome: "unavailable", lacks: "sign-in" };
export const BAD_SETTING: Meaning = { outcome: "unavailable", lacks: "setting" };
export const LIMIT: Meaning = { outcome: "rate_limited" };
export const OUTAGE: Meaning = { outcome: "outage" };
export const OWN_FAILURE: Meaning = { outcome: "failed" };

/**
 * The first row that matches decides, because one error often sits inside another: no credit comes as a 429, and a
 * refusal as a dropped stream.
 */
const WORDINGS: [meaning: Meaning, ...signs: RegExp[]][] = [
  // These pass by themselves, although they go on to speak of billing.
  [LIMIT, /hit your usage limit|quota will reset|quota exceeded for (quota )?metric|RESOURCE_EXHAUSTED/i],
  [
    NO_CREDIT,
    /credit balance|out of (\w+ )?credits|(insufficient|no|more) (credits?|balance|funds)\b|payment required/i,
    /insufficient_quota|quota exceeded|exceeded your current quota|you have no quota|premium request allowance/i,
    /specified (\w+ )?API usage limit|spend(ing)? (cap|limit)|billing[_ ](error|hard.limit|not.active)/i,
    /upgrade to Plus|unpaid invoice|no payment method/i,
  ],
  [
    SIGNED_OUT,
    /unauthori[sz]ed|unauthenticated|not (logged|signed) in|not authenticated|(log|sign) ?in again|run \/login/i,
    /authentication[_ ](required|failed|error)|failed to authenticate|no authentication information/i,
    /(invalid|incorrect|missing)[_ ](x-)?api[_ -]key|api key (is )?(not valid|invalid|missing|expired)/i,
    /(token|login|credentials?) (has |have |is |was )?(been )?(expired|revoked)|token could not be refreshed/i,
    /invalid_grant|missing environment variable|organization has been disabled/i,
  ],
  [
    BAD_SETTING,
    /unknown (option|arguments?)\b|unexpected argument|invalid value '.*' for '-|option '.*' argument/i,
    /cannot be used (with '-|multiple times)|error loading config/i,
    /model_?not_?found|(unknown|invalid|unsupported) model|issue with the selected model|cannot use this model/i,
    /\bmodels?\b\S*( \S+)? (does not exist|(is |was )?not (found|supported))/i,
  ],
  [
    OWN_FAILURE,
    /(prompt|input) is too long|context[_ ](window|length)|input token count.*exceeds|output token maximum/i,
    /max(imum)?[_ ](number of |session )?turns|maximum budget|budget reached|max_output_tokens/i,
    /content[_ ](filter|policy)|usage polic(y|ies)|invalid_prompt|flagged (as|for)|PROHIBITED_CONTENT/i,
  ],
  [LIMIT, /usage[_ ]limit|rate[_ -]?limit|too many requests|hit your [\w -]+ limit|resource (has been )?exhausted/i],
  [LIMIT, /out of extra usage|exhausted your (daily quota|capacity)/i],
  [
    OUTAGE,
    /overloaded|high (demand|load)|at capacity|no capacity|capacity is unavailable|\[unavailable]/i,
    /internal (server )?error encountered|server[_ ](had an )?error|bad gateway|gateway time-?out/i,
    /(service|temporarily|currently) unavailable|(unable to|cannot|could ?n[o']t) (connect|reach)/i,
    /connection (error|failed|refused|reset|closed|lost|stalled|timed out)|request timed out|network error/i,
    /waiting for network|error sending request|fetch failed|socket hang up|socket connection was closed/i,
    /stream (disconnected|closed|ended|idle timeout)|premature close|error while reading the server response/i,
    /\bE(CONN(REFUSED|RESET|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|(NET|HOST)UNREACH)\b/,
  ],
];

/** A number counts as a status only where one is expected, so that a line number or a count of tokens does not. */
const STATUS = /(?:^|\b(?:status|code|error|http)\W{1,3}|\()([45]\d\d)(?![\w-]|[.:,]\d)/i;

function meaningOfStatus(status: number): Meaning {
  if (status >= 500 || status === 408) return OUTAGE;
  return { 401: SIGNED_OUT, 402: NO_CREDIT, 429: LIMIT }[status] ?? { outcome: "unknown" };
}

/** Classifies an error by its words, and then by its HTTP status, which is looked for in the words if none is given. */
export function verdictOfMessage(message: string, status?: number): Verdict {
  const [meaning] = WORDINGS.find(([, ...signs]) => signs.some((sign) => sign.test(message))) ?? [];
  return { ...(meaning ?? meaningOfStatus(status ?? Number(STATUS.exec(message)?.[1]))), message };
}

/** The question for a person whose host is `unavailable`: what is wrong, in the client's words too, and what to do. */
export function questionOf(host: { title: string; signIn: string }, lacks: Verdict["lacks"], said = ""): string {
  const [state, remedy] = {
    credit: ["has no credit left", "Add credit to its account, or raise the account's spending limit"],
    "sign-in": ["is not signed in", host.signIn],
    setting: ["rejects how it was started", "Correct the model's name, the arguments after -- or its own settings"],
  }[lacks ?? "sign-in"];
  return `${host.title} ${state}: ${said.replace(/\.$/, "")}. ${remedy}.`;
}
