// The commands that an agent runs on a todo of the workflow. Each needs the caller's turn on that todo.

import type { Step } from "../../kernel/decide.js";
import { mayHaveRun } from "../../kernel/gate/allowance.js";
import { checkFailed } from "../../kernel/goal/closure.js";
import { callersGoal, findTodo, openTurnOf } from "../../kernel/lookup.js";
import type { Check, Checkout, CheckResult } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import { brief, listed } from "../../kernel/words.js";
import { commit } from "../../operations/core/commit.js";
import { duration, type InputOf, object, optional, parse, text } from "../../operations/core/input.js";
import { placeOf, type Session } from "../../operations/core/session.js";
import { accepted, errorFor, lookAt, observeWorkspace, rehearse } from "../../operations/core/transact.js";
import { pullRequestText, refuseIfPrivate } from "../../operations/deliver/pull-request.js";
import { carryOut } from "../../operations/effects/effects.js";
import { askCommand } from "../../operations/extensions/providers.js";
import { checkFrom } from "../../operations/goals/goals.js";
import { runCheck } from "../../operations/proof/run-check.js";
import { guardedFor } from "../../operations/sandbox/guarded.js";
import { keepingLease } from "../../operations/turns/lease.js";
import { completeTodo, updateTodo } from "../../operations/turns/writeback.js";
import { goalOf } from "../../operations/views/goal.js";
import { sha256 } from "../../system/digest.js";
import { LoopxError, refused, usageError } from "../../system/errors.js";
import { pushCommand, pushedReadback } from "../../system/remote.js";
import { commitFiles, mergeRemote, requireBranch } from "./branch.js";
import { pullFrom } from "./github.js";
import { type Loaded, load, mergeKey } from "./record.js";
import { pushedHead, short, todoIds } from "./rules/model.js";
import { commitMessage, nameOf, publishedSteps, reproducedSteps } from "./rules/plan.js";
import { obstacle, stepsAfter } from "./rules/watch.js";
import { observationOf } from "./watch.js";

interface VerbResult {
  todo_id: string;
  summary: string;
}

interface Held extends Loaded {
  todo: string;
  run(check: Check): Promise<CheckResult>;
}

async function hold(session: Session, role: "reproduce" | "fix" | "publish" | "merge"): Promise<Held> {
  const goal = accepted(callersGoal(await lookAt(session), session.goalId));
  const loaded = await load(session, goal.id);
  if (!loaded) throw usageError(`The goal ${goal.id} was not started by "issue-fix start".`, "loopx goal list");
  const todo = todoIds(loaded.fix)[role];
  const turn = openTurnOf(loaded.board);
  if (turn?.todo !== todo) throw refused("no_turn", `This needs an open turn on ${todo}.`, "loopx quota should-run");
  const run = (check: Check): Promise<CheckResult> => {
    if (!mayHaveRun(loaded.board, goal.id, check.command))
      throw refused(
        "human_only",
        `This agent is not allowed to run "${brief(check.command)}". A person can make it the goal's check.`,
        "loopx todo update --status blocked --note QUESTION",
      );
    return keepingLease(session, turn, loaded.board.now, async () => (await runCheck(session, goal, check)).result);
  };
  return { ...loaded, todo, run };
}

async function finish(session: Session, { todo, need }: Held, steps: Step[], summary: string): Promise<VerbResult> {
  const { board } = await commit(session, { type: "batch", steps }, { need });
  // A merge finishes its own todo, so only the turn is left to write back.
  const overtaken = isFinished(accepted(findTodo(board.state, todo)));
  if (!session.dryRun) await (overtaken ? updateTodo : completeTodo)(session, { todoId: todo, evidence: summary });
  return { todo_id: todo, summary };
}

const reproduceInput = () => object({ check: optional(text()), checkTimeout: optional(duration()) });

export async function reproduceIssue(
  session: Session,
  input: InputOf<typeof reproduceInput> = {},
): Promise<VerbResult> {
  const given = parse(reproduceInput(), input);
  const held = await hold(session, "reproduce");
  const current = goalOf(held.board, held.fix.goal).check;
  const check = checkFrom(given.check, given.checkTimeout, current) ?? current;
  if (!check) throw usageError("Give the command that shows the fault, with --check.");
  await rehearse(session, { type: "batch", steps: reproducedSteps(held.fix, check, "") }, { need: held.need });
  if (session.dryRun) return { todo_id: held.todo, summary: `"${check.command}" would have to fail.` };
  const { outcome, summary } = await held.run(check);
  if (outcome !== "failed") {
    const how = { passed: "passed", timed_out: "timed out", cannot_start: "could not start" }[outcome];
    throw refused(
      "no_evidence",
      `The check "${brief(check.command)}" ${how}, so it does not show the fault.`,
      "loopx todo update",
    );
  }
  const failure = `loopx saw "${brief(check.command)}" fail${summary ? `: ${brief(summary, 300)}` : "."}`;
  return finish(session, held, reproducedSteps(held.fix, check, failure), failure);
}

const actInput = () => object({ timeout: optional(duration()) });
type ActInput = InputOf<typeof actInput>;

/** A worker's folder may be a nested repository, so git starts at the workspace's root. */
async function forGit(session: Session, { board, fix }: Held): Promise<Session> {
  return { ...(await guardedFor(session, goalOf(board, fix.goal))), goalId: fix.goal, cwd: session.project.workspace };
}

export async function syncFix(caller: Session): Promise<VerbResult> {
  const held = await hold(caller, "fix");
  const { fix, todo } = held;
  const session = await forGit(caller, held);
  requireBranch(session, fix);
  if (session.dryRun) return { todo_id: todo, summary: `${fix.remote} would be fetched and merged.` };
  const { merged, conflict } = await mergeRemote(session, fix, commitMessage(fix));
  const said = [
    merged.length > 0 && `Merged ${listed(merged)}.`,
    conflict &&
      `${conflict.name} conflicts in ${listed(conflict.paths, 50)}. Settle that in the files, and run "loopx issue-fix sync" again.`,
  ];
  return { todo_id: todo, summary: said.filter(Boolean).join(" ") || `${fix.branch} is up to date.` };
}

/** Throws unless a person's grant of "publish" covers the files as they are now. Gives those files. */
async function approvedFiles(session: Session, { fix, need }: Held): Promise<Checkout> {
  const checkout = await observeWorkspace(session);
  const intent = { key: `${fix.goal}-commit`, command: "git commit", commandDigest: "", goal: fix.goal };
  await rehearse(
    session,
    { type: "startEffect", ...intent, needsApproval: "publish", builtIn: true },
    { need, checkout },
  );
  return checkout;
}

/** The last poll may be half an hour old, and a pull request that has ended must not be followed by a second one. */
async function refuseIfPullEnded(session: Session, held: Held): Promise<void> {
  const { fix, need } = held;
  const { data } = await askCommand(session, {
    provider: "github.pull",
    input: { repo: fix.repo, branch: fix.branch },
  });
  const pull = await pullFrom(session, data);
  if (!pull || pull.state === "open") return;
  await commit(session, { type: "batch", steps: stepsAfter(fix, observationOf(session, held, pull)) }, { need });
  throw refused("stale_evidence", `Nothing was pushed: the pull request is ${pull.state}.`, "loopx todo update");
}

export async function publishFix(caller: Session, input: ActInput = {}): Promise<VerbResult> {
  parse(actInput(), input);
  const { timeout } = input;
  const held = await hold(caller, "publish");
  const session = await forGit(caller, held);
  const { goal, repo, issue, title, remote, branch, base, check } = held.fix;
  if (!check)
    throw refused(
      "no_evidence",
      "loopx has not seen a check fail for this issue.",
      `loopx todo show ${todoIds(held.fix).reproduce}`,
    );
  requireBranch(session, held.fix);
  await approvedFiles(session, held);
  const result = session.dryRun ? undefined : await held.run(goalOf(held.board, goal).check ?? check);
  if (result && result.outcome !== "passed")
    throw errorFor(checkFailed(result, "Nothing was pushed.", "loopx todo update"));

  if (session.dryRun) return { todo_id: held.todo, summary: `The files would be committed, and ${branch} pushed.` };
  if (held.fix.pushed) await refuseIfPullEnded(session, held);
  // The check may have written files.
  await approvedFiles(session, held);
  await commitFiles(session, held.fix, commitMessage(held.fix));
  const { head, clean } = await approvedFiles(session, held);
  if (!head || !clean)
    throw refused("stale_evidence", "The commit does not hold the approved files. Nothing was pushed.", "git status");
  refuseIfPrivate({ board: held.board, repository: placeOf(session) }, head, remote);

  const ref = `refs/heads/${branch}`;
  // Both effects are harmless to repeat, so each key follows from the whole action and can never belong to another.
  const keyOf = (name: string, action: object): string => `${goal}-${name}-${short(sha256(JSON.stringify(action)))}`;
  const command = pushCommand(remote, ref, head);
  await carryOut(session, {
    key: keyOf("push", command),
    command,
    readback: pushedReadback(remote, ref, head),
    needsApproval: "publish",
    timeout,
  });
  const body = `Fixes #${issue}.\n\n${await pullRequestText(session)}`;
  const pull = { repo, branch, base, title: brief(`Fix: ${title}`, 200), body, update: true };
  await carryOut(session, { key: keyOf("pull", pull), provider: "github.open-pull", input: pull, timeout });
  const summary = `Pushed ${short(head)} to the pull request from ${branch}, for ${nameOf(held.fix)}.`;
  return finish(session, held, publishedSteps(held.fix, head, held.board.now), summary);
}

export async function mergeFix(session: Session, input: ActInput = {}): Promise<VerbResult> {
  parse(actInput(), input);
  const { timeout } = input;
  const held = await hold(session, "merge");
  const { fix, need, todo } = held;
  const { repo, branch } = fix;
  if (session.dryRun) return { todo_id: todo, summary: `${branch} would be looked at once more, and then merged.` };
  // The last poll may be half an hour old.
  const pull = await pullFrom(
    session,
    (await askCommand(session, { provider: "github.pull", input: { repo, branch } })).data,
  );
  if (!pull)
    throw new LoopxError("extension_failed", "GitHub did not show the pull request. Nothing was merged.", {
      hint: "loopx todo update",
    });
  const observation = observationOf(session, held, pull);
  const key = mergeKey(fix);
  const sentBefore = observation.merging && pull.state === "merged" && pull.head === pushedHead(fix);
  const why = sentBefore
    ? undefined
    : (obstacle(fix, observation) ?? (fix.offered ? undefined : "its offer has lapsed"));
  if (why !== undefined) {
    await commit(session, { type: "batch", steps: stepsAfter(fix, observation) }, { need });
    throw refused("stale_evidence", `Nothing was merged: ${why}.`, "loopx todo update");
  }
  await carryOut(session, {
    key,
    provider: "github.merge",
    input: { repo, number: pull.number, sha: pull.head },
    timeout,
  });
  const after = (await load(session, fix.goal)) as Loaded;
  const steps = stepsAfter(after.fix, observationOf(session, after, { ...pull, state: "merged" }));
  return finish(session, held, steps, `Merged ${repo}#${pull.number} at ${short(pull.head)}.`);
}
