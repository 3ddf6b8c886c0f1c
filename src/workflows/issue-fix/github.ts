// Reading what the GitHub provider says. Its text is a stranger's, so it is cleaned before it is kept.
import * as z from "zod/mini";
import type { Session } from "../../operations/core/session.js";
import { cleaned } from "../../operations/extensions/providers.js";
import { LoopxError } from "../../system/errors.js";
import { shaped } from "../../system/shape.js";
import { type Issue, issueSchema, type Pull, pullSchema } from "./rules/model.js";

function invalidReply(problem: string): LoopxError {
  return new LoopxError("extension_failed", `In the github extension's reply, ${problem}`, {
    hint: "loopx extension doctor",
  });
}

export async function issueFrom(session: Session, data: unknown): Promise<Issue> {
  const { default_branch, state, ...written } = shaped(issueSchema(), data, invalidReply);
  return { ...(await cleaned(session, written)), default_branch, state };
}

/** Returns undefined if there is no pull request, or while GitHub's rate limit holds. */
export async function pullFrom(session: Session, data: unknown): Promise<Pull | undefined> {
  const { found, retry_at } = shaped(
    z.object({ found: z.boolean(), retry_at: z.nullish(z.string()) }),
    data,
    invalidReply,
  );
  if (!found || retry_at) return undefined;
  const { failures, interrupted, held, feedback, ...pull } = shaped(pullSchema(), data, invalidReply);
  return { ...pull, ...(await cleaned(session, { failures, interrupted, held, feedback })) };
}
