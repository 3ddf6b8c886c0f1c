import type * as z from "zod/mini";

/** Data from outside, if it has this shape. Otherwise it throws what `fault` makes of a sentence on the first problem. */
export function shaped<S extends z.ZodMiniType>(
  schema: S,
  value: unknown,
  fault: (problem: string) => Error,
): z.output<S> {
  const parsed = schema.safeParse(value, { error: () => "is missing, empty or not valid" });
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues[0] as z.core.$ZodIssue;
  const cause = issue.code === "unrecognized_keys" ? `has the unknown key "${issue.keys[0]}"` : issue.message;
  throw fault(`${issue.path.length > 0 ? `"${issue.path.join(".")}"` : "the content"} ${cause}.`);
}
