// Keeps secrets out of what is stored and shown: values of secret-looking variables, and token shapes.
import type { Environment } from "./caller.js";

export const MASK = "[masked]";

const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|AUTH|COOKIE|WEBHOOK|DSN)(_|$)|PASSWORD$/i;
const NAMES_A_PLACE = /_(SOCK|FILE|PATH|DIR)$/i;
/** Shorter values, such as "true" or "1", would mask ordinary words. */
const MIN_SECRET_CHARS = 6;
const URL_PASSWORD = /(\b[a-z][a-z0-9+.-]{0,20}:\/\/[^\s:/@]{0,200}:)([^\s/@]{1,500})@/gi;

export function secretValues(env: Environment): string[] {
  const values = Object.entries(env).flatMap(([name, value = ""]) =>
    SECRET_NAME.test(name) && !NAMES_A_PLACE.test(name)
      ? [value, ...value.split("\n")]
      : [...value.matchAll(URL_PASSWORD)].map((match) => match[2] as string),
  );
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
  const scanners = rules.filter(({ meta }) => meta.type === "scanner").map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content: text, filePath, ext: filePath.replace(/^.*(?=\.)/, ""), contentType: "text" },
    options: { config: { rules: scanners }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range: [start, end] }) => ({
    rule: ruleId.replace("@secretlint/secretlint-rule-", ""),
    start,
    end,
  }));
}

export async function mask(text: string, env: Environment): Promise<string> {
  let masked = maskValues(text, secretValues(env));
  // Every token shape has a long unbroken run, and most text has none, which saves loading the rules.
  if (!/[\w+/=-]{20}/.test(masked)) return masked;
  let limit = masked.length;
  for (const { start, end } of (await findCredentials(masked)).sort((a, b) => b.start - a.start)) {
    if (start < limit) masked = masked.slice(0, start) + MASK + masked.slice(Math.min(end, limit));
    limit = Math.min(limit, start);
  }
  return masked;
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
      flush(pending.length > 65_536 ? pending.length : pending.lastIndexOf("\n") + 1);
    },
    end() {
      if (pending) pending += "\n";
      flush(pending.length);
    },
  };
}
