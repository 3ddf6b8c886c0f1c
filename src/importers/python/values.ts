// The Python LoopX's files are checked with the fields that check our own flags.
import type * as z from "zod/mini";
import { faultAt, type Location } from "../source.js";

export function checked<S extends z.ZodMiniType>(schema: S, value: unknown, at: Location): z.output<S> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path, message, code } = parsed.error.issues[0] as z.core.$ZodIssue;
  const cause = code === "custom" ? message : `is missing or is not what the Python LoopX writes`;
  throw faultAt(at, `${path.join(".") || "the content"} ${cause}.`);
}

export function checkedJson<S extends z.ZodMiniType>(schema: S, text: string, at: Location): z.output<S> {
  let value: unknown;
  try {
    // Python writes null for a value that is not set.
    value = JSON.parse(text, (_, item) => item ?? undefined);
  } catch (error) {
    const { message } = error as Error;
    const position = /position (\d+)/.exec(message)?.[1];
    const line = at.line ?? (position ? text.slice(0, Number(position)).split("\n").length : undefined);
    throw faultAt({ ...at, line }, `this is not valid JSON (${message}).`);
  }
  return checked(schema, value, at);
}
