// Keeping a workspace's files and laying them out again, with no commit and no write to .git.
import {
  cpSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type FileChange, matcher } from "../../kernel/scope/scope.js";
import { listed } from "../../kernel/words.js";
import { placeOf, type Session, storeOf } from "../../operations/core/session.js";
import { keepBlob, observeWorkspace } from "../../operations/core/transact.js";
import { LoopxError, limitError, refused, unlessMissing, usageError } from "../../system/errors.js";
import { git } from "../../system/git.js";
import { changesBetween, type Manifest } from "../../system/workspace/manifest.js";
import { resetTo } from "../../system/worktree.js";
import type { Study, Version } from "./rules/model.js";

const UNCOMMITTED_MB = 16;

/** A file with neither content nor a link was deleted. */
interface KeptFile {
  path: string;
  base64?: string;
  mode?: number;
  link?: string;
}

export interface Files {
  manifest: Manifest;
  uncommitted: KeptFile[];
}

export interface Snapshot extends Files {
  revision: string;
  head: string;
}

export async function snapshot(session: Session): Promise<Snapshot> {
  const { revision, head, manifest } = await observeWorkspace(session);
  if (head === undefined)
    throw usageError("A study needs a git repository with a commit, to lay its baseline out from.");
  let bytes = 0;
  const uncommitted = manifest.dirty.map(([path, , id]): KeptFile => {
    const file = join(session.project.workspace, path);
    const stats = id ? lstatSync(file) : undefined;
    if (!stats) return { path };
    if (stats.isSymbolicLink()) return { path, link: readlinkSync(file) };
    if (stats.isDirectory()) throw usageError(`A study cannot keep changes to the nested repository "${path}".`);
    bytes += stats.size;
    if (bytes > UNCOMMITTED_MB * 2 ** 20)
      throw limitError(`The uncommitted files are over ${UNCOMMITTED_MB} MB. Commit them, or have git ignore them.`);
    return { path, base64: readFileSync(file, "base64"), mode: stats.mode & 0o777 };
  });
  return { revision, head, manifest, uncommitted };
}

export async function keep(
  session: Session,
  { revision, head, ...files }: Snapshot,
  config: Version["config"],
): Promise<Version> {
  const filesBlob = files.uncommitted.length > 0 ? await keepBlob(session, JSON.stringify(files)) : undefined;
  return { revision, head, config, filesBlob };
}

export async function filesOf(session: Session, { filesBlob, revision, head }: Version): Promise<Files> {
  if (filesBlob === undefined) return { manifest: { head, dirty: [] }, uncommitted: [] };
  const kept = await (await storeOf(session)).getBlob(filesBlob);
  if (kept === undefined)
    throw new LoopxError("damaged_state", `The files of revision ${revision} are no longer in the project's state.`);
  return JSON.parse(kept);
}

export function changesFrom(session: Session, before: Files, after: Files): FileChange[] {
  return changesBetween(placeOf(session), before.manifest, after.manifest);
}

export async function refuseIfTampered(session: Session, { origin, protocol }: Study, now: Files): Promise<void> {
  const paths = changesFrom(session, await filesOf(session, origin), now).map(({ path }) => path);
  const touched = paths.filter(matcher(protocol.protect));
  if (touched.length === 0) return;
  const message = `The evaluator's files differ from when the study began: ${listed(touched, 20)}. Undo that; another evaluator needs another study.`;
  throw refused("evaluator_changed", message, "git status");
}

/** Calls `use` with a fresh copy of these files, which is gone afterwards. */
export async function withCopy<T>(session: Session, files: Files, use: (root: string) => Promise<T>): Promise<T> {
  const root = mkdtempSync(join(tmpdir(), "loopx-study-"));
  try {
    git(placeOf(session), ["clone", "--quiet", "--shared", "--no-checkout", ".", root]);
    resetTo({ root, env: session.env }, files.manifest.head as string, []);
    for (const { path } of files.uncommitted) remove(join(root, path));
    for (const { path, base64, mode, link } of files.uncommitted) {
      if (base64 === undefined && link === undefined) continue;
      mkdirSync(dirname(join(root, path)), { recursive: true });
      if (link === undefined) writeFileSync(join(root, path), base64 as string, { encoding: "base64", mode });
      else symlinkSync(link, join(root, path));
    }
    return await use(root);
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

function remove(path: string): void {
  unlessMissing(() => rmSync(path, { recursive: true, force: true }));
}

/**
 * Changes the workspace's files from `now` to `target`, and returns the paths that changed. The caller has to make sure
 * that `now` is saved somewhere.
 */
export async function layOut(session: Session, now: Files, target: Files): Promise<string[]> {
  const changes = changesFrom(session, now, target);
  const here = (path: string): string => join(session.project.workspace, path);
  if (changes.length > 0 && !session.dryRun) {
    await withCopy(session, target, async (root) => {
      for (const { path } of changes) remove(here(path));
      for (const { path, kind } of changes)
        if (kind !== "removed") cpSync(join(root, path), here(path), { recursive: true, verbatimSymlinks: true });
    });
  }
  return changes.map(({ path }) => path);
}
