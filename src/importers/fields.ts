// The fields of a tracker's records, read so that one bad value costs that value alone.
import * as z from "zod/mini";
import { inQuotes, type Location, type Report } from "./report.js";

const scalar = z.pipe(
  z.union([z.string(), z.number()]),
  z.transform((value) => String(value).trim()),
);
export const label = z.nullish(scalar);
export const word = z.nullish(z.string().check(z.trim(), z.toLowerCase()));
/** One value or a list of them. */
export const labels = z.pipe(
  z.nullish(z.union([scalar, z.array(label)])),
  z.transform((value) => [value].flat().filter((each): each is string => Boolean(each))),
);
/** Any value as text. A list becomes one line for each entry. */
export const prose = z.pipe(
  z.optional(z.unknown()),
  z.transform((value) => {
    const text = (each: unknown): string => (typeof each === "string" ? each : JSON.stringify(each));
    if (value === undefined || value === null) return undefined;
    return Array.isArray(value) ? value.map((each) => `- ${text(each)}`).join("\n") : text(value);
  }),
);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A record without the values that do not fit, which are reported. Every field of `schema` has to be optional. */
export function fieldsOf<S extends z.ZodMiniObject>(
  schema: S,
  record: object,
  at: Location,
  report: Report,
): z.output<S> {
  const parsed = schema.safeParse(record);
  if (parsed.success) return parsed.data;
  const bad = new Set(parsed.error.issues.map(({ path }) => String(path[0])));
  for (const field of bad) report.odd(at, `the value of "${field}" is not valid, and was left out.`);
  return schema.parse(Object.fromEntries(Object.entries(record).filter(([field]) => !bad.has(field))));
}

/** The fields that have a value, and that neither the schema nor `ignored` names. */
export function otherFields(schema: z.ZodMiniObject, record: object, ignored: RegExp): string[] {
  return Object.entries(record)
    .filter(([, value]) => value && (typeof value !== "object" || Object.keys(value).length > 0))
    .map(([field]) => field)
    .filter((field) => !Object.hasOwn(schema.shape, field) && !ignored.test(field));
}

/** "held" is work that its owners have put aside, so no agent may start it unasked. */
export type TaskState = "open" | "held" | "done" | "cancelled";

const STATE_WORDS: [TaskState, RegExp][] = [
  ["open", /^(|open|new|todo|pending|ready|backlog|notstarted|inprogress|doing|hooked|(in)?review)$/],
  ["held", /^(blocked|deferred|draft|onhold|paused)$/],
  ["done", /^(done|closed|completed?|finished|resolved)$/],
  ["cancelled", /^(cancell?ed|wont(do|fix)|abandoned)$/],
];

/** What a status means, if it is one of the words that trackers have in common. */
export function usualState(status: string | null | undefined): TaskState | undefined {
  const letters = (status ?? "").toLowerCase().replace(/[\s_'’-]/g, "");
  return STATE_WORDS.find(([, words]) => words.test(letters))?.[0];
}

/** A status of a team's own becomes `guess`, and is reported. */
export function stateNamed(
  status: string | null | undefined,
  at: Location,
  report: Report,
  guess: TaskState = "open",
): TaskState {
  const state = usualState(status);
  if (!state) report.odd(at, `the status ${inQuotes(status ?? "")} became ${guess}.`);
  return state ?? guess;
}

export const PRIORITIES = ["critical", "high", "medium", "low"];

export function priorityNamed(name: string | null | undefined, at: Location, report: Report): number | undefined {
  const rank = PRIORITIES.indexOf(name?.toLowerCase() ?? "");
  if (rank >= 0) return rank;
  if (name) report.odd(at, `the priority ${inQuotes(name)} became the default.`);
  return undefined;
}
