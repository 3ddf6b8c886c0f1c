// The recovery copy: the journal's bytes, at the same offsets, in a folder outside the repository.
// Every process writes the same bytes to the same places, so catching up needs no lock.

import { constants, existsSync, fdatasyncSync, fstatSync, mkdirSync, renameSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { CHECKSUM_PREFIX_BYTES, claimedSum } from "../../system/checksum.js";
import { withFile } from "../../system/durable.js";
import { asLoopxError, unlessMissing } from "../../system/errors.js";
import { shellWord } from "../../system/text.js";
import { userPath } from "../../system/user-state.js";
import { commitsAfter, damaged, entryOn, type Head, holds, JOURNAL } from "./journal.js";
import { linesBackward, readAt } from "./lines.js";

const CHUNK_BYTES = 1024 * 1024;
/**
 * How many lines at the end of the copy are searched for its last commit. A copy that was cut short may end in lines
 * that lost a race.
 */
const MAX_LOST_RACES = 32;

/** The folder of a project's recovery copy, or undefined if the environment names no home folder. */
export function recoveryFolder(root: string, env: Environment): string | undefined {
  return userPath("recovery", { root, env });
}

export function hasCopy(folder: string): boolean {
  return quietly(() => statSync(join(folder, JOURNAL)).size > 0) ?? false;
}

/**
 * Ignores errors of the file system and of a damaged journal, since no command may fail only because its recovery copy
 * could not be updated.
 */
function quietly<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (asLoopxError(error)) return undefined;
    throw error;
  }
}

function withJournal<T>(dir: string, flags: number, work: (fd: number) => T): T {
  return withFile(join(dir, JOURNAL), flags, work, 0o600);
}

function* headsBackward(fd: number): Generator<Head> {
  for (const { bytes, start } of linesBackward(fd, fstatSync(fd).size)) {
    const entry = entryOn(bytes);
    if (entry) yield { seq: entry.seq, sum: entry.sum, events: 0, start, end: start + bytes.length };
  }
}

/** Copies the commits between `from` and the byte `until`, once they have all been checked. */
function extend(copy: number, journal: number, from: Head | undefined, until: number): true {
  let position = from?.end ?? 0;
  let end = position;
  for (const { head } of commitsAfter(journal, from)) {
    if (head.end > until) break;
    end = head.end;
  }
  while (position < end) {
    const bytes = readAt(journal, position, Math.min(CHUNK_BYTES, end - position));
    if (bytes.length === 0) break;
    position += writeSync(copy, bytes, 0, bytes.length, position);
  }
  return true;
}

function sync(journal: number): number {
  const { size } = fstatSync(journal);
  fdatasyncSync(journal);
  return size;
}

/**
 * Adds the journal's new commits to the copy, but only if they continue it. It takes no more than is known to be
 * synced, so that a power cut cannot leave the copy ahead of the journal.
 */
export function catchUp(dir: string, folder: string, syncedBytes?: number): void {
  quietly(() => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // The copy is opened first: a restore replaces the journal first, so an old journal never meets a new copy.
    withJournal(folder, constants.O_RDWR | constants.O_CREAT, (copy) =>
      withJournal(dir, constants.O_RDWR, (journal) => {
        const until = syncedBytes ?? sync(journal);
        let tried = 0;
        for (const head of headsBackward(copy)) {
          if (!holds(journal, head) || ++tried > MAX_LOST_RACES) return;
          if (quietly(() => extend(copy, journal, head, until))) return;
        }
        if (tried === 0) extend(copy, journal, undefined, until);
      }),
    );
  });
}

/**
 * "follows": the copy is the journal, or its start. "ahead": it began as this journal did, and has commits that the
 * journal lacks. "apart": it is of another history, or its lines lie at other offsets.
 */
export type CopyRelation = "follows" | "ahead" | "apart";

const firstSum = (fd: number): string | undefined => claimedSum(readAt(fd, 0, CHECKSUM_PREFIX_BYTES));

function relationOf(copy: number, journal: number): CopyRelation | undefined {
  // The copy is read first, so whatever a writer has added to it is in the journal by then.
  const [last] = headsBackward(copy);
  if (!last) return undefined;
  if (holds(journal, last)) return "follows";
  if (firstSum(copy) !== firstSum(journal)) return "apart";
  // Converting the line endings changes a commit's offset, but does not lose the commit.
  for (const { sum } of headsBackward(journal)) if (sum === last.sum) return "apart";
  return "ahead";
}

/** Compares the recovery copy with the journal. Returns undefined if either cannot be read. */
export function compareCopy(dir: string, folder: string): CopyRelation | undefined {
  return quietly(() =>
    withJournal(folder, constants.O_RDONLY, (copy) =>
      withJournal(dir, constants.O_RDONLY, (journal) => relationOf(copy, journal)),
    ),
  );
}

/** Whether the copy lacks some of the journal's commits. A project that was only connected needs no copy. */
export function isBehind(dir: string, folder: string): boolean {
  const latestIn = (place: string): number =>
    quietly(() => withJournal(place, constants.O_RDONLY, (fd) => headsBackward(fd).next().value?.seq)) ?? 0;
  const written = latestIn(dir);
  return written > 1 && latestIn(folder) < written;
}

/**
 * Throws if the recovery copy has commits that the journal has lost. A journal that was cut at the end of a line looks
 * whole, so only the copy can show the loss.
 */
export function refuseIfCut(dir: string, folder: string | undefined): void {
  if (folder === undefined || compareCopy(dir, folder) !== "ahead") return;
  throw damaged(
    `${JOURNAL} lacks commits that its recovery copy in ${folder} has`,
    `If it was put back on purpose, a person keeps it with "loopx restore ${shellWord(dir)} --force".`,
  );
}

/** Renames the copy, so that a new one can begin. Gives where it is now. */
export function setCopyAside(folder: string): string | undefined {
  if (!hasCopy(folder)) return undefined;
  const kept = `${folder}.${new Date().toISOString().replace(/[-:.]/g, "")}`;
  unlessMissing(() => renameSync(folder, kept));
  return kept;
}

/** Begins a new copy for a journal that was replaced on purpose. Gives where the old copy is. */
export function restartCopy(dir: string, folder: string): string | undefined {
  const kept = quietly(() => setCopyAside(folder));
  catchUp(dir, folder);
  return kept;
}

/**
 * Moves the recovery copy of a project whose folder has moved. If the new folder has a copy already, the old copy is
 * set aside.
 */
export function moveCopy(dir: string, from: string, to: string): void {
  if (existsSync(to)) setCopyAside(from);
  else renameSync(from, to);
  catchUp(dir, to);
}
