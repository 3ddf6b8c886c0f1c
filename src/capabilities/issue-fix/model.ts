// What the issue-fix workflow remembers, and what it is told about GitHub.
import type { Step } from "../../kernel/decide.js";
import type { Check } from "../../kernel/model.js";

export interface Issue {
  number: number;
  title: string;
  body: string;
  state: string;
  url: string;
  default_branch: string;
  comments: { author: string; body: string }[];
}

/** A pull request. Its checks and its review are those of `head` alone. */
export interface Pull {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  head: string;
  base: string;
  mergeable: boolean | null;
  checks: "none" | "pending" | "success" | "failure";
  failures: { name: string; log: string }[];
  review: "none" | "approved" | "changes_requested";
  comments: { author: string; body: string; path?: string | null }[];
}

export interface Fix {
  goal: string;
  /** That of the fact which holds it; 0 before the first is written. */
  version: number;
  repo: string;
  issue: number;
  title: string;
  remote: string;
  branch: string;
  base: string;
  /** Whether the merge waits for an approving review on GitHub. */
  needsReview: boolean;
  /** The check that loopx saw fail. */
  check?: Check;
  /** A round is a change, its review and its push. */
  round: number;
  /** The latest round that was pushed, and every commit that a round pushed, the newest last. */
  pushed?: { round: number; at: number; heads: string[] };
  /** How often the merge was offered, and whether the latest offer stands. */
  offers: number;
  offered?: boolean;
  /** Names the last question, so that it is asked once. */
  asked?: string;
  ended?: boolean;
}

export const WORKFLOW = "issue-fix";

export const factId = (goal: string): string => `${WORKFLOW}:${goal}`;

export const pushedHead = (fix: Fix): string | undefined => fix.pushed?.heads.at(-1);

export const short = (commit: string): string => commit.slice(0, 10);

type TodoIds = Record<"reproduce" | "fix" | "review" | "publish" | "watch" | "merge", string>;

export function todoIds({ goal, round, offers }: Fix): TodoIds {
  const nth = (name: string, n: number): string => `${goal}-${name}${n > 1 ? `-${n}` : ""}`;
  return {
    reproduce: nth("reproduce", 1),
    fix: nth("fix", round),
    review: nth("review", round),
    publish: nth("publish", round),
    watch: nth("watch", 1),
    merge: nth("merge", offers),
  };
}

export function remember({ version, ...data }: Fix, text: string): Step {
  return {
    type: "recordFact",
    id: factId(data.goal),
    goal: data.goal,
    kind: "issue_fix",
    version: version + 1,
    data,
    text,
  };
}
