// Opening and merging. A write that gets no clear answer throws, which leaves the effect to its readback.
import { sha256 } from "../../../system/digest.js";
import type { Reply } from "../../protocol.js";
import { type Api, Refused } from "./api.js";
import { pullsOf } from "./pull.js";
import type { Pull } from "./shapes.js";

/** Without `base` it goes to the default branch. With `update`, an open pull request of the branch gets this body. */
type Opening = { branch: string; base?: string; title: string; body: string; draft?: boolean; update?: boolean };
type Merging = { number: number; sha: string };

/**
 * Wraps a read that comes before a write. If the read fails in any way, nothing has been written, so the failure counts
 * as a refusal.
 */
function readBeforeWrite<T>(read: Promise<T>): Promise<T> {
  return read.catch((error: Error) => Promise.reject(new Refused(error.message)));
}

/**
 * A marker for the pull request's body. It tells a pull request that this effect opened, even if it was closed since,
 * from an earlier one of the same branch.
 */
const markOf = (key: string | null): string => `<!-- loopx ${sha256(key ?? "").slice(0, 16)} -->`;

const opened = ({ number, html_url, head }: Pull): Reply => ({
  output: html_url,
  data: { number, url: html_url, head: head.sha },
});

const isOpenFor = ({ base, update }: Opening, pull: Pull): boolean =>
  pull.state === "open" && (update || base === undefined || pull.base.ref === base);

export async function openPull(api: Api, opening: Opening, key: string | null): Promise<Reply> {
  const { branch, title, draft, update } = opening;
  const body = `${opening.body}\n\n${markOf(key)}`;
  const open = (await readBeforeWrite(pullsOf(api, branch))).find((pull) => isOpenFor(opening, pull));
  if (open) return opened(update ? await api.write<Pull>("PATCH", `/pulls/${open.number}`, { body }) : open);
  const base = opening.base ?? (await readBeforeWrite(api.get<{ default_branch: string }>(""))).default_branch;
  return opened(await api.write<Pull>("POST", "/pulls", { head: branch, base, title, body, draft }));
}

export async function wasOpened(api: Api, opening: Opening, key: string | null): Promise<Reply> {
  const pull = (await pullsOf(api, opening.branch)).find(
    (pull) => (!opening.update && isOpenFor(opening, pull)) || pull.body?.includes(markOf(key)),
  );
  return pull ? { happened: true, ...opened(pull) } : { happened: false };
}

const METHODS = { merge: "allow_merge_commit", squash: "allow_squash_merge", rebase: "allow_rebase_merge" };

/** A branch's rules, such as a linear history, can forbid a method that the repository allows. */
const forbidsMethod = (error: unknown): boolean =>
  error instanceof Refused &&
  error.status === 405 &&
  /merge commits|merges are not allowed|merge method/i.test(error.message);

async function mergeBy(api: Api, { number, sha }: Merging, [merge_method, ...others]: string[]): Promise<boolean> {
  try {
    // With `sha`, GitHub itself refuses if the head has moved.
    return (await api.write<{ merged: boolean }>("PUT", `/pulls/${number}/merge`, { sha, merge_method })).merged;
  } catch (error) {
    if (others.length === 0 || !forbidsMethod(error)) throw error;
    return mergeBy(api, { number, sha }, others);
  }
}

const merged = ({ number, sha }: Merging): Reply => ({ output: `Merged #${number}`, data: { number, head: sha } });

export async function merge(api: Api, merging: Merging): Promise<Reply> {
  const settings = await readBeforeWrite(api.get<Record<string, unknown>>(""));
  const allowed = Object.entries(METHODS).flatMap(([method, setting]) => (settings[setting] === false ? [] : method));
  if (!(await mergeBy(api, merging, allowed))) throw new Error("GitHub's answer does not say that it merged.");
  return merged(merging);
}

export async function wasMerged(api: Api, merging: Merging): Promise<Reply> {
  const pull = await api.get<Pull>(`/pulls/${merging.number}`);
  return pull.merged_at && pull.head.sha === merging.sha ? { happened: true, ...merged(merging) } : { happened: false };
}
