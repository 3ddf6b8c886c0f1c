// Decides which steps follow from the state of the pull request, each time that it is polled.
import type { Step } from "../../../kernel/decide.js";
import { MINUTE_MS } from "../../../kernel/limits.js";
import { duration } from "../../../kernel/words.js";
import { type Fix, type Pull, pushedHead, remember, short, todoIds } from "./model.js";
import { commentsNote, failuresNote } from "./outside.js";
import { mergeTodo, roundOf } from "./plan.js";

/** Checks take a moment to appear after a push. */
const SILENCE_MS = 15 * MINUTE_MS;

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

/** Why the pull request may not be merged now, or nothing if it may. */
export function obstacle(fix: Fix, { pull, tip }: Pick<PullObservation, "pull" | "tip">): string | undefined {
  const head = pushedHead(fix);
  if (pull.state !== "open") return `the pull request is ${pull.state}`;
  if (pull.head !== head) return `the pull request is at ${short(pull.head)}, which is not the last approved push`;
  if (pull.base !== fix.base) return `the pull request now targets ${pull.base}, not ${fix.base}`;
  if (tip !== undefined && tip !== head) return `${fix.branch} has moved since it was pushed`;
  if (pull.checks !== "success")
    return { none: "no check has reported", pending: "checks are running", failure: "a check failed" }[pull.checks];
  if (pull.review === "changes_requested") return "a reviewer has requested changes";
  if (pull.review === "none" && fix.needsReview) return "no reviewer has approved this commit";
  if (pull.mergeable === null) return "GitHub has not yet said whether it merges cleanly";
  return pull.mergeable ? undefined : `it conflicts with ${fix.base}`;
}

function workFor(fix: Fix, { pull, tip }: PullObservation): { text: string; notes?: string[] } | undefined {
  if (pull.head !== pushedHead(fix)) {
    // For a while after a push, GitHub can still answer with the commit before it.
    if (fix.pushed?.heads.includes(pull.head)) return undefined;
    return {
      text: `Someone else pushed ${short(pull.head)} to the pull request. Fetch it from ${fix.remote}, read it and bring it in.`,
    };
  }
  const [red, sentBack] = [pull.checks === "failure", pull.review === "changes_requested"];
  const tasks = [
    red && `Mend the checks that failed on ${short(pull.head)}.`,
    sentBack && `Make the changes that the review of ${short(pull.head)} requests.`,
    pull.mergeable === false && `Merge ${fix.base} into the branch, and resolve the conflicts.`,
    tip !== undefined && tip !== pull.head && "The branch has changed since it was pushed. Finish that work.",
  ].filter(Boolean);
  // Everything goes in one note, since a prompt shows only a todo's last note in full.
  const note = [red && failuresNote(pull), sentBack && commentsNote(pull)].filter(Boolean).join("\n\n");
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

export function stepsAfter(fix: Fix, observation: PullObservation): Step[] {
  const { pull, now, open } = observation;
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
    const next = { ...fix, offers: fix.offers + 1, offered: true };
    return [{ type: "addTodos", goal: fix.goal, todos: [mergeTodo(next, pull)] }, remember(next, "ready to merge")];
  }
  const stale: Step[] = fix.offered
    ? [{ type: "overtakeTodos", todos: [ids.merge], status: "cancelled", note: `No longer ready to merge: ${why}.` }]
    : [];
  const work = workFor(fix, observation);
  if (work) {
    const next = { ...fix, round: fix.round + 1, offered: false };
    return [...stale, { type: "addTodos", goal: fix.goal, todos: roundOf(next, work) }, remember(next, why)];
  }
  if (fix.offered) return [...stale, remember({ ...fix, offered: false }, why)];
  if (pull.checks !== "none" || now - fix.pushed.at < SILENCE_MS) return [];
  const question = `No check has reported on ${fix.repo}#${pull.number} within ${duration(SILENCE_MS)} of the push, so loopx will not offer to merge it. Start its checks, or merge it yourself, and then answer. Reject to stop watching.`;
  return askOnce(fix, `no checks in round ${fix.round}`, question);
}
