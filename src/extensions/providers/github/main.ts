// The GitHub provider: what each call takes, and who answers it.
import * as z from "zod/mini";
import type { Reply, Request } from "../../protocol.js";
import { useProxy } from "../../proxy.js";
import { serve } from "../../serve.js";
import { Api, Refused } from "./api.js";
import { merge, openPull, wasMerged, wasOpened } from "./effects.js";
import { listIssues, readIssue } from "./issue.js";
import { readPull } from "./pull.js";

const matching = (pattern: RegExp, need: string) => z.string(need).check(z.regex(pattern, need));

const repo = matching(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/, 'needs "owner/name"');
const number = z.int("needs a whole number").check(z.positive("needs a number above 0"));
const branch = matching(/^[^\s:]+$/, "needs a branch's name");
const opening = z.object({
  repo,
  branch,
  base: z.optional(branch),
  title: matching(/\S/, "needs text"),
  body: z._default(z.string("needs text"), ""),
  draft: z.optional(z.boolean("needs true or false")),
  update: z.optional(z.boolean("needs true or false")),
});
const merging = z.object({ repo, number, sha: matching(/^[0-9a-f]{40,64}$/, "needs a commit's full hash") });

function handler<Input extends { repo: string }>(
  schema: z.ZodMiniType<Input>,
  answer: (api: Api, input: Input, key: string | null) => Promise<Reply>,
): (request: Request) => Promise<Reply> {
  return async ({ input, key, cache_dir }) => {
    const { data, error } = schema.safeParse(input);
    if (!data) return { error: `The input's ${error?.issues[0]?.path.join(".")} ${error?.issues[0]?.message}.` };
    try {
      return await answer(new Api(data.repo, cache_dir), data, key);
    } catch (failure) {
      if (failure instanceof Refused) return { error: failure.message };
      throw failure;
    }
  };
}

const pull = handler(z.object({ repo, branch }), (api, input) => readPull(api, input.branch));
const oneIssue = handler(z.object({ repo, number }), (api, input) => readIssue(api, input.number));
const labelled = handler(
  z.object({ repo, labels: z.array(matching(/\S/, "needs text"), "needs a list"), page: z._default(number, 1) }),
  (api, input) => listIssues(api, input.labels, input.page),
);
// Listing shares this command, because a new one would change the manifest and so end every user's grant.
const issue = (request: Request): Promise<Reply> => ("labels" in request.input ? labelled : oneIssue)(request);

void serve(
  {
    probe: { pull },
    command: { pull, issue },
    effect: { "open-pull": handler(opening, openPull), merge: handler(merging, merge) },
    readback: { "open-pull": handler(opening, wasOpened), merge: handler(merging, wasMerged) },
  },
  useProxy,
);
