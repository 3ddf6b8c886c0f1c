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
/** More than the longest secret that is known by its shape. */
const MAX_KEY_CHARS = 16_384;
const URL_PASSWORD =
  /(\b[a-z][a-z0-9+.-]{0,20}:\/\/[^\s:/@]{0,200}:)([^\s/@]{1,500}(?:@[\w.%+!$*~#^-]{0,200}){0,5})@/gi;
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

/** Whether a variable's name or value suggests that it is a secret, or leads to one. */
export function looksSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || passwordsIn(value).length > 0;
}

export function secretValues(env: Environment): string[] {
  const values = Object.entries(env).flatMap(([name, value = ""]) => [
    ...(SECRET_NAME.test(name) && !NAMES_A_PLACE.test(name) ? [value, ...value.split(/\r?\n/)] : []),
    ...passwordsIn(value),
  ]);
  return values.filter((value) => value.length >= MIN_SECRET_CHARS).sort((a, b) => b.length - a.length);
}

/** The quick part of masking: values, and passwords in URLs. */
export function maskValues(text: string, values: readonly string[]): string {
  return values
    .reduce((masked, value) => masked.replaceAll(value, MASK), text)
    .replace(URL_PASSWORD, `$1${MASK}@`)
    .replace(OPTION_PASSWORD, `$1${MASK}`);
}

export interface Credential {
  rule: string;
  start: number;
  end: number;
}

/** Finds credentials by their shape, with secretlint's recommended rules. */
export async function findCredentials(text: string, filePath = "output.txt"): Promise<Credential[]> {
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  const source = { content: text, filePath, ext: filePath.replace(/^.*(?=\.)/, "") };
  const found: Credential[] = [];
  // The rules are called directly: secretlint's own driver keeps timings of every call, and slows as they pile up.
  for (const { meta, create } of rules) {
    const rule = meta.id.replace("@secretlint/secretlint-rule-", "");
    // Text must not be able to switch off its own check.
    if (rule === "filter-comments") continue;
    const report = ({ range: [start, end] }: { range: [number, number] }): void => {
      // The AWS rule's range has the secret's length but starts at its name, so it stops short.
      const rest = rule === "aws" ? (/^[\w+/=]*/.exec(text.slice(end, end + 40))?.[0].length ?? 0) : 0;
      found.push({ rule, start, end: end + rest });
    };
    await create({ report, createTranslator: () => () => ({}) } as never, {}).file?.(source as never);
  }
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

/** Where a private key begins that has not ended yet. It is known only as a whole, over several lines. */
function openKeyIn(text: string): number | undefined {
  const last = [...text.matchAll(/-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY/g)].at(-1);
  return last?.[1] === "BEGIN" && text.length - last.index < MAX_KEY_CHARS ? last.index : undefined;
}

export interface MaskingWriter {
  write(text: string): void;
  /** Settles once everything has been passed on. */
  end(): Promise<void>;
}

/** Masks output as `mask` does, and passes it on in whole lines, so that a secret is never split across two writes. */
export function maskingWriter(env: Environment, write: (text: string) => void): MaskingWriter {
  const heldChars = Math.max(MAX_KEY_CHARS, secretValues(env)[0]?.length ?? 0);
  let pending = "";
  let queue = Promise.resolve();
  const passOn = async (text: string): Promise<void> => {
    pending += text;
    const lines = pending.slice(0, pending.lastIndexOf("\n") + 1);
    const whole = lines.lastIndexOf("\n", openKeyIn(lines)) + 1;
    if (whole > 0) write(await mask(pending.slice(0, whole), env));
    pending = pending.slice(whole);
    if (pending.length <= MAX_LINE_CHARS) return;
    // An endless line is passed on in parts, less an end that may be the start of a secret.
    const masked = await mask(pending, env);
    write(masked.slice(0, -heldChars));
    pending = masked.slice(-heldChars);
  };
  return {
    write(text) {
      queue = queue.then(() => passOn(text));
      // A failure is reported by `end`.
      queue.catch(() => {});
    },
    async end() {
      await queue;
      if (pending) write(await mask(pending.endsWith("\n") ? pending : `${pending}\n`, env));
      pending = "";
    },
  };
}
