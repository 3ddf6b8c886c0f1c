// What reviewers say of one commit.
import { type Api, unlessRefused } from "./api.js";
import { authorOf, type Comment } from "./shapes.js";

interface Review extends Comment {
  id: number;
  state: string;
  commit_id: string | null;
}

interface LineComment extends Comment {
  pull_request_review_id: number | null;
  path: string;
}

export interface Reviews {
  review: "none" | "approved" | "changes_requested";
  /** From those who ask for changes. A review's own text has no path. */
  comments: { author: string; body: string; path: string | null }[];
}

/** A comment leaves a reviewer's verdict standing, while a dismissal takes it away. */
const DECISIVE = ["APPROVED", "CHANGES_REQUESTED", "DISMISSED"];

/**
 * On a public repository anyone can approve or request changes, and GitHub heeds those who may write.
 * `author_association` cannot tell, since it hides private members. An app was installed by an owner.
 */
async function isBindingReview(api: Api, { user }: Review): Promise<boolean> {
  if (!user || user.type === "Bot") return Boolean(user);
  const path = `/collaborators/${encodeURIComponent(user.login)}/permission`;
  const access = await unlessRefused(api.get<{ permission: string }>(path), [404]);
  return access?.permission === "write" || access?.permission === "admin";
}

export async function reviewsOf(api: Api, number: number, sha: string): Promise<Reviews> {
  const reviews = (await api.list<Review>(`/pulls/${number}/reviews`)).filter(
    (review) => review.commit_id === sha && review.state !== "PENDING",
  );
  // GitHub lists the oldest first, so each reviewer's last entry wins.
  const last = new Map(
    reviews.filter(({ state }) => DECISIVE.includes(state)).map((review) => [authorOf(review), review]),
  );
  const verdicts = new Map<string, string>();
  for (const [author, review] of last) if (await isBindingReview(api, review)) verdicts.set(author, review.state);
  const asking = reviews.filter((review) => verdicts.get(authorOf(review)) === "CHANGES_REQUESTED");
  if (asking.length === 0)
    return { review: [...verdicts.values()].includes("APPROVED") ? "approved" : "none", comments: [] };
  const onLines = await api.list<LineComment>(`/pulls/${number}/comments`);
  const comments = asking
    .filter(({ state }) => state === "CHANGES_REQUESTED" || state === "COMMENTED")
    .flatMap((review) => [{ ...review, path: null }, ...onLines.filter((c) => c.pull_request_review_id === review.id)])
    .map((comment) => ({ author: authorOf(comment), body: comment.body ?? "", path: comment.path }));
  return { review: "changes_requested", comments: comments.filter(({ body }) => body) };
}
