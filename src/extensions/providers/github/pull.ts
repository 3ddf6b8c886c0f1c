// The state of a branch's pull request, all of it about one head.
import type { Reply } from "../../protocol.js";
import { type Api, Limited } from "./api.js";
import { type Checks, checksOf } from "./checks.js";
import { type Reviews, reviewsOf } from "./reviews.js";
import type { Pull } from "./shapes.js";

const ATTEMPTS = 3;

interface PullState extends Checks, Reviews {
  found: boolean;
  number: number | null;
  url: string | null;
  state: "open" | "closed" | "merged" | null;
  head: string | null;
  base: string | null;
  mergeable: boolean | null;
  /** Set while a rate limit holds. Nothing was learned then, so the other fields say nothing. */
  retry_at: string | null;
}

const UNKNOWN: PullState = {
  found: false,
  number: null,
  url: null,
  state: null,
  head: null,
  base: null,
  mergeable: null,
  checks: "none",
  failures: [],
  review: "none",
  comments: [],
  retry_at: null,
};

/** Newest first. */
export async function pullsOf(api: Api, branch: string): Promise<Pull[]> {
  // A redirect takes care of the path after a repository has changed hands, but not of the filter.
  const [owner] = (await api.get<{ full_name: string }>("")).full_name.split("/");
  const pulls = await api.list<Pull>("/pulls", { head: `${owner}:${branch}`, state: "all" });
  // GitHub ignores a filter that it cannot use, and then lists every pull request.
  return pulls.filter(({ head }) => head.ref === branch);
}

function described(pull: Pull): PullState {
  return {
    ...UNKNOWN,
    found: true,
    number: pull.number,
    url: pull.html_url,
    state: pull.merged_at ? "merged" : pull.state,
    head: pull.head.sha,
    base: pull.base.ref,
    mergeable: pull.mergeable ?? null,
  };
}

async function stateOf(api: Api, branch: string): Promise<PullState> {
  const pulls = await pullsOf(api, branch);
  const number = (pulls.find(({ state }) => state === "open") ?? pulls[0])?.number;
  if (number === undefined) return UNKNOWN;
  let pull = await api.get<Pull>(`/pulls/${number}`);
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const { sha } = pull.head;
    const results = { ...(await checksOf(api, sha)), ...(await reviewsOf(api, number, sha)) };
    pull = await api.get<Pull>(`/pulls/${number}`);
    if (pull.head.sha === sha) return { ...described(pull), ...results };
  }
  return { ...described(pull), checks: "pending" };
}

export async function readPull(api: Api, branch: string): Promise<Reply> {
  try {
    const data = await stateOf(api, branch);
    const output = data.found
      ? `#${data.number} ${data.state} at ${data.head?.slice(0, 12)}: checks ${data.checks}, review ${data.review}`
      : "No pull request";
    return { output, data };
  } catch (error) {
    if (!(error instanceof Limited)) throw error;
    return { output: error.message, data: { ...UNKNOWN, retry_at: error.retryAt } };
  }
}
