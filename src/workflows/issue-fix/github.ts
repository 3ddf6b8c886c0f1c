// Reading what the GitHub provider says. Its text is a stranger's, so it is cleaned before it is kept.
import * as z from "zod/mini";
import type { Session } from "../../operations/core/session.js";
import { cleaned } from "../../operations/extensions/providers.js";
import { LoopxError } from "../../system/errors.js";
import { shaped } from "../../system/shape.js";
import { type Issue, issueSchema, type Pull, pullSchema } from "./rules/model.js";

function misread(problem: string): LoopxError {
  return new LoopxError("extension_failed", `In the github extension's reply, ${problem}`, {
    hint: "loopx extension doctor",
  });
}

export async function issueFrom(session: Session, data: unknown): Promise<Issue> {
  const { default_branch, state, ...written } = shaped(issueSchema(), data, misread);
  return { ...(await cleaned(session, written)), default_branch, state };
}

/** Nothing if there is no pull request, or if GitHub has asked to be left alone for a while. */
export async function pullFrom(session: Session, data: unknown): Promise<Pull | undefined> {
  const { found, retry_at } = shaped(z.object({ found: z.boolean(), retry_at: z.nullish(z.string()) }), data, misread);
  if (!found || retry_at) return undefined;
  const pull = shaped(pullSchema(), data, misread);
  return { ...pull, ...(await cleaned(session, { failures: pull.failures, comments: pull.comments })) };
}
