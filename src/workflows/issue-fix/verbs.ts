// The three commands that finish a todo of the workflow. Each needs the caller's turn on that todo.

import type { Step } from "../../kernel/decide.js";
import { mayHaveRun } from "../../kernel/gate/allowance.js";
import { checkFailed } from "../../kernel/goal/closure.js";
import { callersGoal, findTodo, openTurnOf } from "../../kernel/lookup.js";
import type { Check, CheckResult } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import { brief } from "../../kernel/words.js";
import { commit } from "../../operations/core/commit.js";
import { duration, type InputOf, object, optional, parse, text } from "../../operations/core/input.js";
import type { Session } from "../../operations/core/session.js";
import { accepted, errorFor, lookAt, observeWorkspace, rehearse } from "../../operations/core/transact.js";
import { carryOut } from "../../operations/effects/effects.js";
import { askCommand } from "../../operations/extensions/providers.js";
import { checkFrom } from "../../operations/goals/goals.js";
import { runCheck } from "../../operations/proof/run-check.js";
import { keepingLease } from "../../operations/turns/lease.js";
import { completeTodo, updateTodo } from "../../operations/turns/writeback.js";
import { goalOf } from "../../operations/views/goal.js";
import { LoopxError, refused, usageError } from "../../system/errors.js";
import { pushedReadback } from "../../system/remote.js";
import { pullFrom } from "./github.js";
import { gitSays, type Loaded, load, mergeKey } from "./record.js";
import { pushedHead, short, todoIds } from "./rules/model.js";
import { nameOf, publishedSteps, reproducedSteps } from "./rules/plan.js";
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

async function hold(session: Session, role: "reproduce" | "publish" | "merge"): Promise<Held> {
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

export async function publishFix(session: Session, input: ActInput = {}): Promise<VerbResult> {
  parse(actInput(), input);
  const { timeout } = input;
  const held = await hold(session, "publish");
  const { goal, repo, issue, title, remote, branch, base, check } = held.fix;
  if (!check)
    throw refused(
      "no_evidence",
      "loopx has not seen a check fail for this issue.",
      `loopx todo show ${todoIds(held.fix).reproduce}`,
    );
  const { head, clean } = await observeWorkspace(session);
  if (gitSays(session, "branch", "--show-current") !== branch)
    throw refused("wrong_workspace", `The fix belongs on ${branch}, which is not checked out.`, "git status");
  if (!head || !clean)
    throw refused(
      "stale_evidence",
      "The approval covers the files as they are, so commit all of them first.",
      "git status",
    );
  const result = session.dryRun ? undefined : await held.run(goalOf(held.board, goal).check ?? check);
  if (result && result.outcome !== "passed")
    throw errorFor(checkFailed(result, "Nothing was pushed.", "loopx todo update"));

  const ref = `refs/heads/${branch}`;
  await carryOut(session, {
    key: `${goal}-push-${short(head)}`,
    command: ["git", "push", "--quiet", "--no-follow-tags", remote, `${head}:${ref}`],
    readback: pushedReadback(remote, ref, head),
    needsApproval: "publish",
    timeout,
  });
  const body = `Fixes #${issue}.`;
  await carryOut(session, {
    key: `${goal}-pull`,
    provider: "github.open-pull",
    input: { repo, branch, base, title: brief(`Fix: ${title}`, 200), body },
    timeout,
  });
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
