// What the issue-fix workflow remembers, and what it is told about GitHub.
import * as z from "zod/mini";
import type { Step } from "../../../kernel/decide.js";
import type { Check } from "../../../kernel/model.js";

export function issueSchema() {
  const text = z.string();
  const comments = z.array(z.object({ author: text, body: text }));
  return z.object({ number: z.int(), title: text, body: text, state: text, url: text, default_branch: text, comments });
}
export type Issue = z.output<ReturnType<typeof issueSchema>>;

/** A pull request. Its checks and its approval are those of `head` alone. The GitHub provider describes each field. */
export function pullSchema() {
  const text = z.string();
  const comments = z.array(z.object({ author: text, body: text, path: z.nullish(text) }));
  return z.object({
    number: z.int(),
    url: text,
    state: z.enum(["open", "closed", "merged"]),
    head: text,
    base: text,
    mergeable: z.nullable(z.boolean()),
    merge_state: z.nullable(text),
    checks: z.enum(["none", "pending", "success", "failure"]),
    failures: z.array(z.object({ name: text, log: text })),
    interrupted: z.array(z.object({ id: z.number(), name: text, conclusion: text })),
    held: z.array(text),
    running: z.boolean(),
    partial: z.boolean(),
    review: z.enum(["none", "approved", "changes_requested"]),
    feedback: z.array(z.object({ id: z.number(), comments })),
  });
}
export type Pull = z.output<ReturnType<typeof pullSchema>>;

export interface Fix {
  goal: string;
  /** The version of the fact that stores this record. It is 0 until the record is first written. */
  version: number;
  repo: string;
  issue: number;
  title: string;
  remote: string;
  branch: string;
  base: string;
  /** Whether the merge waits for an approving review on GitHub. */
  needsReview: boolean;
  /** The content ids of the files that were uncommitted at the start, by path. They are a person's, so loopx does not commit them. */
  foreign?: Record<string, string>;
  /** The check that loopx saw fail. */
  check?: Check;
  /** The number of the current round. A round is a change, its review and its push. */
  round: number;
  /** The latest round that was pushed, and every commit that a round pushed, the newest last. */
  pushed?: { round: number; at: number; heads: string[] };
  /** How many merge todos have been added. `offered` says whether the latest one still applies. */
  offers: number;
  offered?: boolean;
  /** The ids of the reviews on GitHub that a round has been given. */
  heard?: number[];
  /** Since when GitHub has withheld a merge that is ready by loopx's own rules. */
  withheldAt?: number;
  /** A key for the last question that was asked, so that the same question is not asked twice. */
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
