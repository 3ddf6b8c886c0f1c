// What reviewers say of a pull request. An approval counts for its own commit, and a request for changes until it is lifted.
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

/** A review's own text has no path. */
type Remark = { author: string; body: string; path: string | null };

export interface Reviews {
  review: "none" | "approved" | "changes_requested";
  /** From those who ask for changes. */
  comments: Remark[];
  /** Each review that asks for changes or only comments, unless its author has approved or been dismissed since. */
  feedback: { id: number; comments: Remark[] }[];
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

/** The reviews after a reviewer's last approval or dismissal, which settles all that they said before. */
function unsettled(own: Review[]): Review[] {
  const states = own.map(({ state }) => state);
  return own.slice(Math.max(states.lastIndexOf("APPROVED"), states.lastIndexOf("DISMISSED")) + 1);
}

function remarksOf(review: Review, onLines: LineComment[]): Remark[] {
  return [{ ...review, path: null }, ...onLines.filter((comment) => comment.pull_request_review_id === review.id)]
    .map((comment) => ({ author: authorOf(comment), body: comment.body ?? "", path: comment.path }))
    .filter(({ body }) => body);
}

/** Apps that review leave a summary after every push, so an app's comment counts only if it is on a line. */
function isFeedback({ state, user }: Review, remarks: Remark[]): boolean {
  return state === "CHANGES_REQUESTED" || remarks.some(({ path }) => path !== null || user?.type !== "Bot");
}

export async function reviewsOf(api: Api, number: number, sha: string): Promise<Reviews> {
  // GitHub lists the oldest first.
  const reviews = (await api.list<Review>(`/pulls/${number}/reviews`)).filter(({ state }) => state !== "PENDING");
  const standing: Review[] = [];
  let approved = false;
  for (const [author, latest] of new Map(reviews.map((review) => [authorOf(review), review]))) {
    if (!(await isBindingReview(api, latest))) continue;
    const own = reviews.filter((review) => authorOf(review) === author);
    const verdict = own.filter(({ state }) => DECISIVE.includes(state)).at(-1);
    approved ||= verdict?.state === "APPROVED" && verdict.commit_id === sha;
    standing.push(...unsettled(own));
  }
  const onLines = standing.length > 0 ? await api.list<LineComment>(`/pulls/${number}/comments`) : [];
  const feedback = standing.flatMap((review) => {
    const comments = remarksOf(review, onLines);
    return isFeedback(review, comments) ? [{ id: review.id, comments }] : [];
  });
  const asking = standing.filter(({ state }) => state === "CHANGES_REQUESTED").map(authorOf);
  return {
    review: asking.length > 0 ? "changes_requested" : approved ? "approved" : "none",
    comments: feedback.flatMap(({ comments }) => comments).filter(({ author }) => asking.includes(author)),
    feedback,
  };
}
