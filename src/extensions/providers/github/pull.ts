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
  /** GitHub's `mergeable_state`, such as "clean", "behind" or "blocked". Every draft has "draft". */
  merge_state: string | null;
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
  merge_state: null,
  checks: "none",
  failures: [],
  interrupted: [],
  held: [],
  running: false,
  partial: false,
  review: "none",
  comments: [],
  feedback: [],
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
    merge_state: pull.draft ? "draft" : (pull.mergeable_state ?? null),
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

const MERGE_STATES: Record<string, string> = {
  behind: "it is behind its base",
  blocked: "the base branch's rules do not allow the merge yet",
  dirty: "it conflicts with its base",
  draft: "it is a draft",
  unstable: "GitHub sees a check that has not passed",
};

/** The line that a monitor shows, with whatever the pull request waits for. */
function summaryOf({ number, state, head, checks, review, held, interrupted, merge_state }: PullState): string {
  const reasons = [
    ...held.map((name) => `"${name}" waits for a person's approval or action on GitHub`),
    ...interrupted.map(({ name, conclusion }) => `"${name}" ended as ${conclusion}`),
    MERGE_STATES[merge_state ?? ""],
  ].filter((reason) => reason && state === "open");
  return [`#${number} ${state} at ${head?.slice(0, 12)}: checks ${checks}, review ${review}`, ...reasons].join("; ");
}

export async function readPull(api: Api, branch: string): Promise<Reply> {
  try {
    const data = await stateOf(api, branch);
    return { output: data.found ? summaryOf(data) : "No pull request", data };
  } catch (error) {
    if (!(error instanceof Limited)) throw error;
    return { output: error.message, data: { ...UNKNOWN, retry_at: error.retryAt } };
  }
}
