// Decides which steps follow from the state of the pull request, each time that it is polled.
import type { Step } from "../../../kernel/decide.js";
import { MINUTE_MS } from "../../../kernel/limits.js";
import { duration } from "../../../kernel/words.js";
import { type Fix, type Pull, pushedHead, remember, short, todoIds } from "./model.js";
import { commentsNote, failuresNote, interruptedNote } from "./outside.js";
import { mergeTodo, roundOf } from "./plan.js";

/** Checks take a moment to appear after a push. */
const SILENCE_MS = 15 * MINUTE_MS;
/** A rule such as a second approval is often met within a day. Others, such as signed commits, never are by waiting. */
const WITHHELD_MS = 24 * 60 * MINUTE_MS;

export interface PullObservation {
  pull: Pull;
  now: number;
  /** The commit at the end of the local branch, if this clone has it. */
  tip?: string;
  /** The goal's unfinished todos. */
  open: string[];
  /** The workflow's own merge has been sent. */
  merging: boolean;
}

type Sight = Pick<PullObservation, "pull" | "tip">;

/** The checks that found fault with the code. The provider lists the interrupted ones after them. */
const faults = ({ failures, interrupted }: Pull): Pull["failures"] =>
  failures.slice(0, failures.length - interrupted.length);

const unheard = (fix: Fix, { feedback }: Pull): Pull["feedback"] =>
  feedback.filter(({ id }) => !fix.heard?.includes(id));

const conflicts = (pull: Pull): boolean => pull.mergeable === false || pull.merge_state === "dirty";

function checksObstacle(pull: Pull): string | undefined {
  if (faults(pull).length > 0) return "a check failed";
  if (pull.interrupted.length > 0) return "a check ended without a result";
  if (pull.held.length > 0) return "a check waits for a person's approval or action on GitHub";
  return { none: "no check has reported", pending: "checks are running" }[pull.checks as string];
}

/** What loopx itself demands of a pull request and does not find. */
function unmet(fix: Fix, { pull, tip }: Sight): string | undefined {
  const head = pushedHead(fix);
  if (pull.state !== "open") return `the pull request is ${pull.state}`;
  if (pull.head !== head) return `the pull request is at ${short(pull.head)}, which is not the last approved push`;
  if (pull.base !== fix.base) return `the pull request now targets ${pull.base}, not ${fix.base}`;
  if (tip !== undefined && tip !== head) return `${fix.branch} has moved since it was pushed`;
  if (pull.checks !== "success") return checksObstacle(pull) ?? "a check failed";
  if (pull.review === "changes_requested") return "a reviewer has requested changes";
  if (unheard(fix, pull).length > 0) return "a reviewer has left comments";
  if (pull.merge_state === "draft") return "the pull request is a draft";
  if (pull.review === "none" && fix.needsReview) return "no reviewer has approved this commit";
  if (conflicts(pull)) return `it conflicts with ${fix.base}`;
  return pull.mergeable === null ? "GitHub has not yet said whether it merges cleanly" : undefined;
}

/** What GitHub holds against the merge beyond that. */
function withheld(fix: Fix, { merge_state, partial }: Pull): string | undefined {
  if (merge_state === "behind") return `${fix.base} only takes a branch that is up to date with it`;
  if (merge_state === "blocked") return `the rules of ${fix.base} on GitHub do not allow the merge yet`;
  // Where every check can be read, "unstable" adds only the runs that a newer one has replaced.
  if (merge_state === "unstable" && partial) return "a check that the token may not read has not passed";
  return undefined;
}

/** Why the pull request may not be merged now, or nothing if it may. */
export function obstacle(fix: Fix, sight: Sight): string | undefined {
  return unmet(fix, sight) ?? withheld(fix, sight.pull);
}

function workFor(fix: Fix, { pull, tip }: PullObservation): { text: string; notes?: string[] } | undefined {
  if (pull.head !== pushedHead(fix)) {
    // For a while after a push, GitHub can still answer with the commit before it.
    if (fix.pushed?.heads.includes(pull.head)) return undefined;
    return {
      text: `Someone else pushed ${short(pull.head)} to the pull request. Fetch it from ${fix.remote}, read it and bring it in.`,
    };
  }
  const [failed, reviews] = [faults(pull), unheard(fix, pull)];
  const [red, sentBack] = [failed.length > 0, reviews.length > 0];
  const tasks = [
    red && `Mend the checks that failed on ${short(pull.head)}.`,
    sentBack &&
      (pull.review === "changes_requested"
        ? `Make the changes that the review of ${short(pull.head)} requests.`
        : `Act on the review comments on ${short(pull.head)}. Where one needs no change, say why.`),
    conflicts(pull) && `Merge ${fix.base} into the branch, and resolve the conflicts.`,
    tip !== undefined && tip !== pull.head && "The branch has changed since it was pushed. Finish that work.",
  ].filter(Boolean);
  // The base may move many times during a review, so it is merged in only with other work, or as the last step.
  if (pull.merge_state === "behind" && !conflicts(pull) && (tasks.length > 0 || !unmet(fix, { pull, tip })))
    tasks.push(`Merge ${fix.base} into the branch, which has to be up to date with it.`);
  // Everything goes in one note, since a prompt shows only a todo's last note in full.
  const note = [red && failuresNote(failed), sentBack && commentsNote(reviews)].filter(Boolean).join("\n\n");
  return tasks.length > 0 ? { text: tasks.join(" "), notes: note ? [note] : undefined } : undefined;
}

function ending(fix: Fix, { pull, open, merging }: PullObservation): Step[] {
  const { watch, merge } = todoIds(fix);
  const merged = pull.state === "merged";
  const known = pull.head === pushedHead(fix);
  const ours = merged && merging && known;
  const how = merged ? `merged at ${short(pull.head)}${ours ? "" : " outside loopx"}` : "closed without a merge";
  const note = `The pull request ${fix.repo}#${pull.number} was ${how}.`;
  const doubts = [
    !known && "That is not the last commit that loopx pushed.",
    fix.pushed?.round !== fix.round && "Later work on the branch was never pushed.",
    pull.checks !== "success" && "Its checks had not passed.",
  ].filter(Boolean);
  const question = merged
    ? `${note} ${doubts.join(" ")} Answer once you have looked at what was merged.`
    : `${note} The fix has not landed. To end the goal: loopx goal abandon --goal-id ${fix.goal} --note WHY`;
  const steps: Step[] = [
    { type: "overtakeTodos", todos: merged ? (ours ? [watch, merge] : [watch]) : [], status: "done", note },
    { type: "overtakeTodos", todos: open, status: "cancelled", note },
    remember({ ...fix, ended: true, offered: false }, note),
  ];
  const asks = !merged || (!ours && doubts.length > 0);
  return asks ? [...steps, { type: "askGate", goal: fix.goal, question, blocks: [], blocksGoal: true }] : steps;
}

function askOnce(fix: Fix, asked: string, question: string): Step[] {
  if (fix.asked === asked) return [];
  return [
    { type: "askGate", goal: fix.goal, question, blocks: [todoIds(fix).watch] },
    remember({ ...fix, asked }, asked),
  ];
}

/** No agent can help now. These are the cases in which waiting will not help either. */
function whileWaiting(fix: Fix, observation: PullObservation, pushedAt: number): Step[] {
  const { pull, now } = observation;
  const name = `${fix.repo}#${pull.number}`;
  const reason = unmet(fix, observation) ? undefined : withheld(fix, pull);
  if (reason) {
    if (fix.withheldAt === undefined) return [remember({ ...fix, withheldAt: now }, reason)];
    if (now - fix.withheldAt < WITHHELD_MS) return [];
    const question = `${name} has been ready for ${duration(WITHHELD_MS)}, but ${reason}. Its page on GitHub says what is missing. See to that, or merge it yourself, and then answer. Reject to stop watching.`;
    return askOnce(fix, `withheld since ${fix.withheldAt}`, question);
  }
  if (fix.withheldAt !== undefined) return [remember({ ...fix, withheldAt: undefined }, "no longer ready to merge")];
  // GitHub runs a job again only once its workflow has ended.
  if (pull.interrupted.length > 0 && !pull.running && pull.head === pushedHead(fix)) {
    const question = `Checks on ${name} ended without a result, so there is no failure to mend. Run them again on GitHub, and then answer. Reject to stop watching.\n${interruptedNote(pull)}`;
    return askOnce(fix, `check ${Math.max(...pull.interrupted.map(({ id }) => id))} was interrupted`, question);
  }
  if (pull.checks !== "none" || now - pushedAt < SILENCE_MS) return [];
  const question = `No check has reported on ${name} within ${duration(SILENCE_MS)} of the push, so loopx will not offer to merge it. Start its checks, or merge it yourself, and then answer. Reject to stop watching.`;
  return askOnce(fix, `no checks in round ${fix.round}`, question);
}

export function stepsAfter(fix: Fix, observation: PullObservation): Step[] {
  const { pull, open } = observation;
  const ids = todoIds(fix);
  if (fix.ended || !fix.pushed) return [];
  if (pull.state !== "open") return ending(fix, observation);
  if (fix.pushed.round !== fix.round) {
    // The current round has not been pushed yet, so GitHub's answer is about an earlier commit.
    if (open.includes(ids.publish)) return [];
    const question = `${ids.publish} was cancelled, so the pull request stays as it is. To go on, run "loopx todo reopen ${ids.publish}" and answer. Reject to stop watching.`;
    return askOnce(fix, `round ${fix.round} was not pushed`, question);
  }
  const why = obstacle(fix, observation);
  if (why === undefined) {
    if (fix.offered) return [];
    const next = { ...fix, offers: fix.offers + 1, offered: true, withheldAt: undefined };
    return [{ type: "addTodos", goal: fix.goal, todos: [mergeTodo(next, pull)] }, remember(next, "ready to merge")];
  }
  const stale: Step[] = fix.offered
    ? [{ type: "overtakeTodos", todos: [ids.merge], status: "cancelled", note: `No longer ready to merge: ${why}.` }]
    : [];
  const work = workFor(fix, observation);
  if (work) {
    // The round for someone else's push is given no comments, so they stay for the next one.
    const given = pull.head === pushedHead(fix) ? unheard(fix, pull) : [];
    const heard = [...(fix.heard ?? []), ...given.map(({ id }) => id)];
    const next = { ...fix, round: fix.round + 1, offered: false, heard, withheldAt: undefined };
    return [...stale, { type: "addTodos", goal: fix.goal, todos: roundOf(next, work) }, remember(next, why)];
  }
  if (fix.offered) return [...stale, remember({ ...fix, offered: false }, why)];
  return whileWaiting(fix, observation, fix.pushed.at);
}
