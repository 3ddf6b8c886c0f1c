// Input as people and programs give it. Keys are the flags' names in camel case, and an error names the flag.
import * as z from "zod/mini";
import { DAY_MS, HOUR_MS, LIMITS, MINUTE_MS, SECOND_MS } from "../../kernel/limits.js";
import { brief } from "../../kernel/words.js";
import { EXIT, LoopxError, usageError } from "../../system/errors.js";
import { isId, isName } from "./names.js";

type Field<Out, In> = z.ZodMiniType<Out, In>;
export type InputOf<S extends () => z.ZodMiniType> = z.input<ReturnType<S>>;
export type ParsedOf<S extends () => z.ZodMiniType> = z.output<ReturnType<S>>;

class Problem {
  constructor(
    readonly message: string,
    readonly overLimit = false,
  ) {}
}

function shown(value: unknown): string {
  if (typeof value === "string") return brief(JSON.stringify(value), 60);
  if (value === null || typeof value === "number" || typeof value === "boolean") return String(value);
  return Array.isArray(value) ? "a list" : typeof value === "object" ? "an object" : `a ${typeof value}`;
}

const isText = (value: unknown): boolean => typeof value === "string";
const isFigure = (value: unknown): boolean => isText(value) || typeof value === "number";

function field<Out, In>(
  expected: string,
  read: (value: In) => Out | Problem | undefined,
  isReadable = isText,
): Field<Out, In> {
  return z.transform((value: In, context) => {
    const result = isReadable(value) ? read(value) : undefined;
    if (result !== undefined && !(result instanceof Problem)) return result;
    const problem = result as Problem | undefined;
    const message =
      problem?.message ?? (value === undefined ? "is required" : `needs ${expected}, not ${shown(value)}`);
    context.issues.push({ code: "custom", message, input: value, params: { overLimit: problem?.overLimit } });
    return z.NEVER;
  });
}

/** Any value that passes the test, as it is. */
export const exactly = <T>(expected: string, test: (value: unknown) => boolean): Field<T, T> =>
  field(expected, (value: T) => value, test);

function readText(value: string): string | Problem {
  const trimmed = value.trim();
  if (trimmed.length > LIMITS.textChars)
    return new Problem(`has ${trimmed.length} characters; the limit is ${LIMITS.textChars}`, true);
  return trimmed === "" ? new Problem("is empty") : trimmed;
}

function checked(expected: string, isValid: (text: string) => boolean): Field<string, string> {
  return field(expected, (value: string) => {
    const read = readText(value);
    return read instanceof Problem || isValid(read) ? read : undefined;
  });
}

export const text = (): Field<string, string> => field("text", readText);
/** Text that is only compared with what loopx gave out, so it is neither trimmed nor limited. */
export const quoted = (): Field<string, string> => field("text", String);
export const name = (): Field<string, string> => checked("a name of at most 128 characters on one line", isName);
export const id = (): Field<string, string> =>
  checked("an id of letters, digits and . _ - : /, at most 128 long", isId);

export function pattern(): Field<string, string> {
  return checked("a regular expression", (source) => {
    try {
      return new RegExp(source) instanceof RegExp;
    } catch {
      return false;
    }
  });
}

/**
 * A glob is matched by trying every way in which its wildcards can share out a path, so each one multiplies the time.
 * Of a list only one entry is tried at a time, and stars with only a word between them count as one.
 */
function isTooIntricate(glob: string): boolean {
  const stars = (part: string): number => part.match(/\*+|[)\]]\+|\+\(/g)?.length ?? 0;
  const worstOf = (entries: string[]): string => `(${entries.reduce((a, b) => (stars(b) > stars(a) ? b : a))})`;
  let worst = glob.replace(/(?<![*\\])\*[\w.-]*[\w-](?=\*(?![*(]))/g, "");
  for (let before = ""; before !== worst; ) {
    before = worst;
    worst = worst.replace(/\{([^{}]*)\}/g, (_, entries: string) => worstOf(entries.split(",")));
  }
  const repeatsChoice = /[*+|][^()]*\)+\+/.test(worst);
  worst = worst.replace(/(?<=[@!?])\(([^()]*)\)/g, (_, entries: string) => worstOf(entries.split("|")));
  const choices = stars(worst) + worst.split("(").length - 1;
  return (
    repeatsChoice || choices > LIMITS.globChoices || worst.split("/").some((name) => stars(name) > LIMITS.globStars)
  );
}

export function glob(): Field<string, string> {
  return field('a glob inside the workspace, such as "src/**"', (value: string) => {
    const read = readText(value);
    if (read instanceof Problem) return read;
    const relative = read.replace(/^(\.\/)+/, "").replace(/\/+$/, "");
    if (relative.startsWith("!")) return new Problem(`cannot leave files out with "!"; name them with --protect`);
    if (isTooIntricate(relative))
      return new Problem(
        `would be too slow to match; the limit is ${LIMITS.globStars} * in one name, ${LIMITS.globChoices} * and groups in all, and no + after a group of choices`,
      );
    return /^\/|^[a-z]:[\\/]|(^|\/)\.\.(\/|$)/i.test(read)
      ? undefined
      : relative === "." || relative === ""
        ? "**"
        : relative;
  });
}

export function oneOf<const T extends string>(choices: readonly T[]): Field<T, T> {
  return field(`one of ${choices.join(", ")}`, (value: T) => (choices.includes(value) ? value : undefined));
}

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const LONGEST_MS = 36_500 * DAY_MS;

function readDuration(value: string): number | Problem | undefined {
  const compact = value.replace(/\s/g, "").toLowerCase();
  if (compact.length > 40 || !/^(\d+(\.\d+)?(ms|[smhdw]))+$/.test(compact)) return undefined;
  const parts = [...compact.matchAll(/([\d.]+)(ms|[smhdw])/g)];
  const ms = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (UNIT_MS[unit as string] as number), 0);
  if (ms > LONGEST_MS) return new Problem(`is too long; the limit is ${LONGEST_MS / DAY_MS} days`);
  return ms >= 1 ? Math.round(ms) : new Problem("has to be longer than zero");
}

/** A duration always needs its unit, since a bare 600 is seconds to one caller and milliseconds to the next. */
export const duration = (): Field<number, string> => field("a duration such as 90s, 1h30m or 2d", readDuration);

function readInstant(value: string): number | undefined {
  const day = /^\d{4}-\d\d-\d\d(?=$|[T ]\d\d:\d\d)/.exec(value)?.[0];
  const at = Date.parse(value);
  // Date.parse would read 30 February as 2 March.
  return day && !Number.isNaN(at) && new Date(day).toISOString().startsWith(day) ? at : undefined;
}

/** ISO 8601, or a duration from now: ahead by default, back for a time in the past. */
export function time(direction: "ahead" | "ago" = "ahead"): Field<number, string> {
  return field("a time such as 2027-01-31T09:00Z, or a duration such as 2h", (value: string) => {
    const span = readDuration(value);
    if (span instanceof Problem) return span;
    return span === undefined ? readInstant(value.trim()) : Date.now() + (direction === "ahead" ? span : -span);
  });
}

function readNumber(value: string | number): number | undefined {
  const match = /^(\d+(?:\.\d*)?|\.\d+)([kM]?)$/i.exec(typeof value === "number" ? value.toFixed(9) : value.trim());
  if (!match) return undefined;
  // Scaled and rounded as decimals: multiplying would turn some large whole numbers, such as times, into fractions.
  const exponent = { k: 3, m: 6 }[match[2]?.toLowerCase() ?? ""] ?? 0;
  const amount = Number(Number(`${match[1]}e${exponent}`).toFixed(6));
  return amount <= Number.MAX_SAFE_INTEGER ? amount : undefined;
}

export function count(min = 0, max = Number.MAX_SAFE_INTEGER): Field<number, string | number> {
  const range = max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of ${min} or more, such as 20, 200k or 1.5M`;
  const read = (value: string | number): number | undefined => {
    const amount = readNumber(value) ?? Number.NaN;
    return Number.isInteger(amount) && amount >= min && amount <= max ? amount : undefined;
  };
  return field(`a whole number ${range}`, read, isFigure);
}

export const dollars = (): Field<number, string | number> =>
  field(
    "an amount such as 2.50",
    (value: string | number) => readNumber(typeof value === "string" ? value.replace(/^\$/, "") : value),
    isFigure,
  );

export const weight = (): Field<number, string | number> =>
  field("a number above 0", (value: string | number) => readNumber(value) || undefined, isFigure);

export const flag = (): z.ZodMiniOptional<z.ZodMiniBoolean<boolean>> => z.optional(z.boolean("needs true or false"));

/** "none" or null removes the setting. */
export function orNone<Out, In>(inner: Field<Out, In>): Field<Out | null, In | "none" | null> {
  const isNone = (value: unknown): boolean =>
    value === null || value === "none" || (Array.isArray(value) && value.length === 1 && value[0] === "none");
  const toNull = z.transform((value: unknown) => (isNone(value) ? null : value));
  return z.pipe(toNull, z.nullable(inner) as Field<Out | null, unknown>) as Field<Out | null, In | "none" | null>;
}

/** One value or several. */
export function list<Out, In>(inner: Field<Out, In>, maxItems: number = LIMITS.listItems): Field<Out[], In | In[]> {
  const wrap = z.transform((value: In | In[], context) => {
    const items = Array.isArray(value) ? value : [value];
    if (items.length <= maxItems) return items;
    context.issues.push({
      code: "custom",
      message: `is given ${items.length} times; the limit is ${maxItems}`,
      input: value,
      params: { overLimit: true },
    });
    return z.NEVER;
  });
  return z.pipe(wrap, z.array(inner));
}

/** Notes add up: several become one text, which has the limit of any other. */
export function notes(): Field<string, string | string[]> {
  return z.pipe(
    list(text()),
    z.pipe(
      z.transform((items: string[]) => items.join("\n")),
      text(),
    ),
  );
}

export const optional = z.optional;
export const object = z.strictObject;

export function flagName(key: PropertyKey): string {
  return `--${String(key).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

const POSITIONAL: Record<string, string> = {
  text: "The text",
  todoId: "The todo's id",
  gateId: "The gate's id",
  question: "The question",
  parts: "A part",
  answer: "The answer",
};

type NameOf = (key: string) => string;

/** A sentence about some input, given how its reader names a key, and the other keys that the reader may use. */
type Sentence = (nameOf: NameOf, alsoTaken: string[]) => string;

function unknownKey(key: string, known: string[]): string {
  const taken = [...new Set(known)];
  return `Unknown key ${shown(key)}. ${taken.length > 0 ? `The keys are ${taken.join(", ")}` : "There are no keys"}.`;
}

/** Bad input. Its message names flags, and can be said again in the names of a program or a file. */
export class InputError extends LoopxError {
  readonly #sentence: Sentence;

  constructor(sentence: Sentence, code = "usage") {
    super(
      code,
      sentence((key) => POSITIONAL[key] ?? flagName(key), []),
      { exitCode: EXIT.usage },
    );
    this.#sentence = sentence;
  }

  naming(nameOf: NameOf, alsoTaken: string[] = []): LoopxError {
    return new LoopxError(this.code, this.#sentence(nameOf, alsoTaken), { exitCode: this.exitCode });
  }
}

/** An `InputError` as a program should read it: with the key in place of the flag. Any other error stays as it is. */
export function inKeys(error: unknown, alsoTaken: string[] = []): unknown {
  return error instanceof InputError ? error.naming((key) => `"${key}"`, alsoTaken) : error;
}

export function parse<S extends z.ZodMiniObject>(schema: S, input: unknown): z.output<S> {
  const parsed = schema.safeParse(input ?? {});
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  // Unknown keys are reported first, since a misspelt key is often the reason why another one is missing.
  const [unknown] = issues.flatMap((issue) => (issue.code === "unrecognized_keys" ? issue.keys : []));
  if (unknown !== undefined)
    throw new InputError((_, alsoTaken) => unknownKey(unknown, [...Object.keys(schema.shape), ...alsoTaken]));
  const issue = issues[0] as z.core.$ZodIssue;
  const key = issue.path.findLast((part) => typeof part === "string");
  if (key === undefined) throw usageError("The input has to be an object.");
  const code = issue.code === "custom" && issue.params?.overLimit ? "limit_exceeded" : "usage";
  throw new InputError((nameOf) => `${nameOf(key)} ${issue.message}.`, code);
}

/** The first `limit` items (all for 0), and how many that leaves. */
export function page<T>(items: T[], limit: number): { shown: T[]; remaining: number } {
  const shown = limit === 0 ? items : items.slice(0, limit);
  return { shown, remaining: items.length - shown.length };
}

/** `--limit`, for `page`. */
export const pageSize = (usual = 50) => z._default(count(), usual);

/** The input of a command that lists things and takes only `--limit`. */
export const pageInput = () => object({ limit: pageSize() });
export type PageInput = InputOf<typeof pageInput>;

/** A program and its arguments, passed on exactly as given. */
export const words = (): z.ZodMiniArray<z.ZodMiniString<string>> =>
  z.array(z.string("needs strings"), "needs a program and its arguments");

/** A JSON object, or its text. */
export function jsonObject(): Field<Record<string, unknown>, string | Record<string, unknown>> {
  const fromText = field("a JSON object", (value: string) => {
    const read = readText(value);
    try {
      const parsed: unknown = read instanceof Problem ? read : JSON.parse(read);
      return typeof parsed === "object" && parsed !== null && !Array.isArray(parsed)
        ? (parsed as Record<string, unknown>)
        : undefined;
    } catch {
      return undefined;
    }
  });
  const toText = z.transform((value: string | Record<string, unknown>) => {
    try {
      return typeof value === "object" ? JSON.stringify(value) : value;
    } catch {
      // It holds a cycle or a bigint, and is refused as it is.
      return value as never;
    }
  });
  return z.pipe(toText, fromText);
}
