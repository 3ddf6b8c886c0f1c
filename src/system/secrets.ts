// Keeps secrets out of what is stored and shown: values of secret-looking variables, and token shapes.
import { unescape as percentDecoded } from "node:querystring";
import type { Environment } from "./caller.js";

export const MASK = "[masked]";

const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|AUTH|COOKIE|WEBHOOK|DSN)(_|$)|(PASSWORD|TOKEN|SECRET|_PWD|_PAT)$/i;
const NAMES_A_PLACE = /_(SOCK|FILE|PATH|DIR)$/i;
/** Shorter values, such as "true" or "1", would mask ordinary words. */
const MIN_SECRET_CHARS = 6;
const MAX_LINE_CHARS = 65_536;
/** More than the longest text that URL_PASSWORD matches. */
const MAX_URL_CHARS = 1024;
const URL_PASSWORD = /(\b[a-z][a-z0-9+.-]{0,20}:\/\/[^\s:/@]{0,200}:)([^\s/@]{1,500})@/gi;
const OPTION_PASSWORD = /([?&](?:ssl)?password=)([^\s&]{1,500})/gi;

/** Common shapes that secretlint's recommended rules leave out. */
const MORE_SHAPES: Record<string, RegExp> = {
  "aws-key-id": /\b(AKIA|ASIA)[A-Z0-9]{16}\b/g,
  bearer: /(?<=\bAuthorization["']?: ?["']?(Bearer|Basic) )[\w.+/=~-]{20,}/gi,
  gitlab: /\bglpat-[\w.-]{20,}/g,
  google: /\bAIza[\w-]{35}/g,
  jwt: /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
  openai: /\bsk-(proj|svcacct|admin)-[\w-]{40,}/g,
  stripe: /\b[sr]k_live_\w{20,}/g,
};

/** The passwords of the URLs in a text, as written and as a server receives them. */
function passwordsIn(text: string): string[] {
  const written = [...text.matchAll(URL_PASSWORD), ...text.matchAll(OPTION_PASSWORD)].map(
    (match) => match[2] as string,
  );
  return written.flatMap((password) => [password, percentDecoded(password)]);
}

export function secretValues(env: Environment): string[] {
  const values = Object.entries(env).flatMap(([name, value = ""]) => [
    ...(SECRET_NAME.test(name) && !NAMES_A_PLACE.test(name) ? [value, ...value.split(/\r?\n/)] : []),
    ...passwordsIn(value),
  ]);
  return values.filter((value) => value.length >= MIN_SECRET_CHARS).sort((a, b) => b.length - a.length);
}

/** The quick part of masking, for output that is shown as it arrives. */
export function maskValues(text: string, values: readonly string[]): string {
  return values.reduce((masked, value) => masked.replaceAll(value, MASK), text).replace(URL_PASSWORD, `$1${MASK}@`);
}

export interface Credential {
  rule: string;
  start: number;
  end: number;
}

/** Finds credentials by their shape, with secretlint's recommended rules. */
export async function findCredentials(text: string, filePath = "output.txt"): Promise<Credential[]> {
  const [{ lintSource }, { rules }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // The preset's comment filter is left out: text must not be able to switch off its own check.
  const scanners = rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content: text, filePath, ext: filePath.replace(/^.*(?=\.)/, ""), contentType: "text" },
    options: { config: { rules: scanners }, noPhysicFilePath: true },
  });
  const found = messages.map(({ ruleId, range: [start, end] }) => ({
    rule: ruleId.replace("@secretlint/secretlint-rule-", ""),
    start,
    // The AWS rule's range has the secret's length but starts at its name, so it stops short.
    end: end + (ruleId.endsWith("-aws") ? (/^[\w+/=]*/.exec(text.slice(end, end + 40))?.[0].length ?? 0) : 0),
  }));
  for (const [rule, shape] of Object.entries(MORE_SHAPES)) {
    for (const { index: start, 0: token } of text.matchAll(shape))
      found.push({ rule, start, end: start + token.length });
  }
  return found;
}

export async function mask(text: string, env: Environment): Promise<string> {
  const masked = maskValues(text, secretValues(env));
  // Every token shape has a long unbroken run, and most text has none, which saves loading the rules.
  if (!/[\w+/=-]{20}/.test(masked)) return masked;
  let result = "";
  let position = 0;
  for (const { start, end } of (await findCredentials(masked)).sort((a, b) => a.start - b.start)) {
    if (start >= position) result += masked.slice(position, start) + MASK;
    position = Math.max(position, end);
  }
  return result + masked.slice(position);
}

/** Passes output on a line at a time, so that a secret is never split across two writes. */
export function maskingWriter(
  env: Environment,
  write: (text: string) => void,
): { write(text: string): void; end(): void } {
  const values = secretValues(env);
  let pending = "";
  const flush = (upTo: number): void => {
    if (upTo > 0) write(maskValues(pending.slice(0, upTo), values));
    pending = pending.slice(upTo);
  };
  return {
    write(text) {
      pending += text;
      flush(pending.lastIndexOf("\n") + 1);
      if (pending.length <= MAX_LINE_CHARS) return;
      // An endless line is passed on in parts, less an end that may be the start of a secret.
      pending = maskValues(pending, values);
      flush(Math.max(0, pending.length - Math.max(MAX_URL_CHARS, values[0]?.length ?? 0)));
    },
    end() {
      if (pending) pending += "\n";
      flush(pending.length);
    },
  };
}
