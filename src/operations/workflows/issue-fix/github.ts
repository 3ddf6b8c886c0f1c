// Reading what the GitHub provider says. Its text is a stranger's, so it is cleaned before it is kept.

import * as z from "zod/mini";
import type { Issue, Pull } from "../../../capabilities/issue-fix/model.js";
import { LoopxError } from "../../../system/errors.js";
import { cleaned } from "../../providers.js";
import type { Session } from "../../session.js";

function shaped<S extends z.ZodMiniType>(schema: S, data: unknown, what: string): z.output<S> {
  const parsed = z.safeParse(schema, data);
  if (parsed.success) return parsed.data;
  throw new LoopxError("extension_failed", `The github extension did not describe ${what}.`, {
    hint: "loopx extension doctor",
  });
}

export async function issueFrom(session: Session, data: unknown): Promise<Issue> {
  const text = z.string();
  const comments = z.array(z.object({ author: text, body: text }));
  const schema = z.object({
    number: z.int(),
    title: text,
    body: text,
    state: text,
    url: text,
    default_branch: text,
    comments,
  });
  const { default_branch, state, ...written } = shaped(schema, data, "an issue");
  return { ...(await cleaned(session, written)), default_branch, state };
}

/** Nothing if there is no pull request, or if GitHub has asked to be left alone for a while. */
export async function pullFrom(session: Session, data: unknown): Promise<Pull | undefined> {
  const text = z.string();
  const { found, retry_at } = shaped(
    z.object({ found: z.boolean(), retry_at: z.nullish(text) }),
    data,
    "a pull request",
  );
  if (!found || retry_at) return undefined;
  const schema = z.object({
    number: z.int(),
    url: text,
    state: z.enum(["open", "closed", "merged"]),
    head: text,
    base: text,
    mergeable: z.nullable(z.boolean()),
    checks: z.enum(["none", "pending", "success", "failure"]),
    failures: z.array(z.object({ name: text, log: text })),
    review: z.enum(["none", "approved", "changes_requested"]),
    comments: z.array(z.object({ author: text, body: text, path: z.nullish(text) })),
  });
  const pull = shaped(schema, data, "a pull request");
  return { ...pull, ...(await cleaned(session, { failures: pull.failures, comments: pull.comments })) };
}
