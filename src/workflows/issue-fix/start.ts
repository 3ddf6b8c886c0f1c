import { MINUTE_MS } from "../../kernel/limits.js";
import { isEnded } from "../../kernel/lookup.js";
import { listed } from "../../kernel/words.js";
import { commit } from "../../operations/core/commit.js";
import { duration, flag, type InputOf, id, name, object, optional, parse, text } from "../../operations/core/input.js";
import { placeOf, type Session, warn } from "../../operations/core/session.js";
import { observeWorkspace, rehearse } from "../../operations/core/transact.js";
import { askCommand, providerFor } from "../../operations/extensions/providers.js";
import { checkFrom } from "../../operations/goals/goals.js";
import { connect, trialIfNew } from "../../operations/project/connect.js";
import { type GoalView, goalOf, goalView } from "../../operations/views/goal.js";
import { usageError } from "../../system/errors.js";
import { git } from "../../system/git.js";
import { repoOfRemote } from "../../system/remote.js";
import { issueFrom } from "./github.js";
import { gitSays, load, tipOf } from "./record.js";
import { type Fix, factId, todoIds } from "./rules/model.js";
import { nameOf, startSteps } from "./rules/plan.js";
import { readReference } from "./rules/reference.js";

const startInput = () =>
  object({
    issue: text(),
    goalId: optional(id()),
    check: optional(text()),
    checkTimeout: optional(duration()),
    remote: optional(name()),
    base: optional(name()),
    every: optional(duration()),
    unreviewed: flag(),
  });

interface StartedFix {
  goal: GoalView;
  created: boolean;
  issue: string;
  branch: string;
}

function locate(session: Session, given: string, remote: string): Pick<Fix, "repo" | "issue"> {
  const api = session.env.GITHUB_API_URL ?? "";
  const reference = readReference(given.trim(), ["github.com", ...(URL.canParse(api) ? [new URL(api).hostname] : [])]);
  if (!reference) throw usageError("Name the issue by its GitHub URL, as owner/name#N, or by its number.");
  const address = remote.startsWith("-") ? undefined : gitSays(session, "config", "--get", `remote.${remote}.url`);
  if (!address) throw usageError(`There is no git remote "${remote}" to push to. Name one with --remote.`);
  const pushedTo = repoOfRemote(address);
  const repo = reference.repo ?? pushedTo;
  if (!repo) throw usageError(`The remote "${remote}" names no GitHub repository. Give the issue as owner/name#N.`);
  if (pushedTo && pushedTo.toLowerCase() !== repo.toLowerCase())
    throw usageError(`The remote "${remote}" is ${pushedTo}, not ${repo}. Name that repository's own with --remote.`);
  return { repo, issue: reference.number };
}

function switchTo(session: Session, { branch, remote, base }: Fix): void {
  const exists = tipOf(session, branch) !== undefined;
  git(placeOf(session), ["switch", "--quiet", ...(exists ? [] : ["--create"]), branch]);
  const ahead = Number(gitSays(session, "rev-list", "--count", `refs/remotes/${remote}/${base}..HEAD`) ?? 0);
  if (ahead > 0)
    warn(
      session,
      `${branch} starts ${ahead} ahead of ${remote}/${base}; the pull request will hold those commits too.`,
    );
}

export async function startIssueFix(session: Session, input: InputOf<typeof startInput>): Promise<StartedFix> {
  const given = parse(startInput(), {
    goalId: session.actor.turn === undefined ? session.goalId : undefined,
    ...input,
  });
  const { remote = "origin", every: everyMs = 2 * MINUTE_MS } = given;
  const check = checkFrom(given.check, given.checkTimeout) ?? undefined;
  const where = locate(session, given.issue, remote);
  const goal = given.goalId ?? `issue-${where.issue}`;
  const branch = `loopx/${goal}`;
  // The todos' ids are made from the goal's id, and the longest of them has to be a valid id too.
  parse(object({ goalId: id() }), { goalId: `${goal}-merge-0123456789` });
  if (!gitSays(session, "check-ref-format", "--branch", branch)) throw usageError(`"${branch}" cannot name a branch.`);
  const named = { issue: nameOf(where), branch };
  const trial = await trialIfNew(session);
  const before = trial ? undefined : await load(session, goal);
  if (before) {
    if (nameOf(before.fix).toLowerCase() !== named.issue.toLowerCase())
      throw usageError(`The goal ${goal} is for ${nameOf(before.fix)}. Pick another with --goal-id.`);
    const existing = goalOf(before.board, goal);
    if (isEnded(existing)) warn(session, `the goal ${goal} has ended. To start again, pick a new --goal-id.`);
    return { goal: goalView(before.board, existing), created: false, ...named };
  }

  const call = { provider: "github.issue", input: { repo: where.repo, number: where.issue } };
  providerFor(session, "command", call.provider);
  const unread = { number: where.issue, title: "", body: "", state: "open", url: "", default_branch: "", comments: [] };
  // A dry run calls no provider, so it plans without the issue's title and text.
  const issue = session.dryRun ? unread : await issueFrom(session, (await askCommand(session, call)).data);
  if (issue.state !== "open") warn(session, `${named.issue} is ${issue.state}.`);
  const { dirty } = (await observeWorkspace(trial ? { ...session, dryRun: true } : session)).manifest;
  const foreign = dirty.length > 0 ? Object.fromEntries(dirty.map(([path, , id]) => [path, id])) : undefined;
  if (foreign)
    warn(
      session,
      `commit or put away your changes to ${listed(Object.keys(foreign))}, or the fix cannot be published.`,
    );
  const fix: Fix = {
    ...{ goal, version: 0, ...where, title: issue.title, remote, branch, foreign },
    ...{ base: given.base ?? issue.default_branch, needsReview: !given.unreviewed, round: 1, offers: 0 },
  };
  const command = { type: "batch" as const, steps: startSteps(fix, issue, { check, everyMs }) };
  const context = { need: { facts: [factId(goal)], todos: Object.values(todoIds(fix)) } };
  await rehearse(trial ?? session, command, context);
  if (!session.dryRun) switchTo(session, fix);
  if (trial) await connect(session);
  const { board } = await commit(session, command, context);
  return { goal: goalView(board, goalOf(board, goal)), created: true, ...named };
}
