// Pushing a goal's branch and keeping its draft pull request up to date. Both are effects, so neither happens twice.

import { LIMITS } from "../../kernel/limits.js";
import { brief, listed } from "../../kernel/words.js";
import type { Place } from "../../system/caller.js";
import { sha256 } from "../../system/digest.js";
import { refused, usageError } from "../../system/errors.js";
import { git, tryGit } from "../../system/git.js";
import { pushedReadback, repoOfRemote } from "../../system/remote.js";
import { mask } from "../../system/secrets.js";
import { isAncestor, pathsFrom } from "../../system/worktree.js";
import { branchOf } from "../checkouts/branch.js";
import { placeOf, type Session } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { askReadback, carryOut } from "../effects/effects.js";
import { providerFor } from "../extensions/providers.js";
import { privateMatcher } from "../publish-check/boundary.js";
import type { Cut, Finished, Lines, ReportData } from "../report/data.js";
import { markdownOf, proseOf } from "../report/render.js";
import { DEFAULT_LIMIT, reviewPacket } from "../report/report.js";
import type { Delivery } from "./build.js";

const REMOTE = "origin";
const OWN_KEY = /^deliver-[0-9a-f]{8}-(?:push|pull)-/;
const PROVIDER = "github.open-pull";
/** An effect's input has a limit, and JSON's escapes need room too. */
const BODY_CHARS = Math.floor(LIMITS.textChars * 0.8);

export interface PullRequest {
  number: number;
  url: string;
}

interface Destination {
  repo: string;
  /** Absent for the repository's default branch. */
  base?: string;
}

/** It throws before anything has moved if no pull request could be opened. */
export function destinationOf(session: Session): Destination {
  const ask = (...args: string[]): string => tryGit(placeOf(session), args).stdout.trim();
  const repo = repoOfRemote(ask("config", "--get", `remote.${REMOTE}.url`));
  if (!repo)
    throw usageError(
      `A pull request needs a git remote "${REMOTE}" that names a GitHub repository. Without one, run "loopx deliver" and push its branch yourself.`,
      "git remote -v",
    );
  providerFor(session, "effect", PROVIDER);
  const upstream = ask("rev-parse", "--symbolic-full-name", "@{upstream}");
  const base = new RegExp(`^refs/remotes/${REMOTE}/(?!loopx/)(.+)`).exec(upstream)?.[1];
  return base === undefined ? { repo } : { repo, base };
}

type Holder = Pick<Delivery, "board"> & { repository: Place };

/** @internal A team or a worker may have committed a private file, which `deliver` itself never does. */
export function privateFilesIn({ board, repository }: Holder, revisions: string[]): string[] {
  const args = ["log", "--format=", "--name-only", "-z", "--no-renames", "--no-show-signature", "--diff-filter=d"];
  return [...new Set(pathsFrom(git(repository, [...args, ...revisions, "--"])).filter(privateMatcher(board.state)))];
}

/** @internal */
export function refuseIfPrivate(holder: Holder, head: string, remote = REMOTE): void {
  const found = privateFilesIn(holder, [head, "--not", `--remotes=${remote}`]);
  if (found.length > 0)
    throw refused(
      "unsafe_to_publish",
      `The branch's commits hold private files: ${listed(found, 20)}. Nothing was pushed.`,
      "loopx diff --stat",
    );
}

/** Each push has a key that ends in its number and its head, so the latest says what the remote was left at. */
async function push(session: Session, { repository, ref }: Delivery, keys: string, head: string): Promise<void> {
  const { effects } = (await lookAt(session, { need: { effects: "all" } })).state;
  const pushes: { number: number; head: string }[] = [];
  for (const effect of effects.values()) {
    if (!effect.id.startsWith(keys)) continue;
    const { status } = effect.status === "unknown" ? await askReadback(session, effect) : effect;
    const [number, pushed = ""] = effect.id.slice(keys.length).split("-");
    if (status === "applied") pushes.push({ number: Number(number), head: pushed });
  }
  const last = pushes.sort((a, b) => b.number - a.number)[0];
  if (last?.head === head) return;
  const lease = last && !isAncestor(repository, last.head, head) ? [`--force-with-lease=${ref}:${last.head}`] : [];
  const command = ["git", "push", "--quiet", "--no-follow-tags", ...lease, REMOTE, `${head}:${ref}`];
  const key = `${keys}${(last?.number ?? 0) + 1}-${head}`;
  await carryOut(session, { key, command, readback: pushedReadback(REMOTE, ref, head) }, { personal: true });
}

/**
 * A review packet for readers elsewhere. It says nothing of this machine: neither the state of its checkout, nor agents'
 * ids, which hold its name and its user's. Nor does it list the delivery's own effects, each of which quotes the last text.
 */
function forReviewers(data: ReportData): ReportData {
  const unsigned = ({ items, remaining }: Cut<Finished & Lines>): Cut<Finished & Lines> => ({
    items: items.map((todo) => ({ ...todo, agent_id: null })),
    remaining,
  });
  return {
    ...data,
    workspace: { ...data.workspace, clean: true },
    verified: unsigned(data.verified),
    unverified: unsigned(data.unverified),
    effects: { ...data.effects, items: data.effects.items.filter(({ key }) => !OWN_KEY.test(key)) },
    turns_by_agent: { items: [], remaining: 0 },
  };
}

/** The goal's review packet, masked and cut to fit an effect's input. */
export async function pullRequestText(session: Session): Promise<string> {
  const markdown = markdownOf(proseOf(forReviewers(await reviewPacket(session)), "Review packet", DEFAULT_LIMIT));
  const rest = markdown.length > BODY_CHARS ? "\n\nThe text is cut here. `loopx review-packet` has the rest." : "";
  return (await mask(markdown, session.env)).slice(0, BODY_CHARS) + rest;
}

/** @internal */
export async function publish(
  delivery: Delivery,
  destination: Destination,
  head: string,
): Promise<PullRequest | undefined> {
  const { goal } = delivery;
  const session = { ...delivery.session, goalId: goal.id, cwd: delivery.session.project.workspace };
  refuseIfPrivate(delivery, head);
  if (session.dryRun) return undefined;
  const keys = `deliver-${sha256(`${goal.id} ${destination.repo}`).slice(0, 8)}`;
  await push(session, delivery, `${keys}-push-`, head);
  const title = await mask(brief(goal.objective, 200), session.env);
  const body = await pullRequestText(session);
  const input = { ...destination, branch: branchOf(goal.id).name, title, body, draft: true, update: true };
  const key = `${keys}-pull-${sha256(JSON.stringify([head, input])).slice(0, 16)}`;
  const { output } = await carryOut(session, { key, provider: PROVIDER, input }, { personal: true });
  // An effect that only its readback confirmed has no output, and a second update opens no second pull request.
  const url =
    output ?? (await carryOut(session, { key: `${key}-url`, provider: PROVIDER, input }, { personal: true })).output;
  return url ? { number: Number(url.split("/").at(-1)), url } : undefined;
}
