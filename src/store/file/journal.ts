// The journal is the project's authoritative history: one commit a line, only ever appended to. A line counts only if
// its parent is the latest commit before it, which is called the head. So whether a line counts depends on earlier
// bytes alone.

import { closeSync, fstatSync, linkSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CHECKSUM_PREFIX_BYTES, claimedSum, parseChecked, withChecksum } from "../../system/checksum.js";
import { draftOf, syncFolder } from "../../system/durable.js";
import { errnoOf, LoopxError, unlessMissing } from "../../system/errors.js";
import { type Commit, refuseNewerFormat } from "../store.js";
import { type Line, linesBackward, linesForward, readAt } from "./lines.js";

export const JOURNAL = "journal.jsonl";

export interface Entry extends Commit {
  /** Only on the commit that seals the journal: the address of the new place. */
  movedTo?: string;
  sum: string;
  parent: string | null;
}

/** A commit that counts, and where its line lies. */
export interface Head {
  seq: number;
  sum: string;
  /** How many events the journal holds up to here. */
  events: number;
  start: number;
  end: number;
  movedTo?: string;
}

export function damaged(what: string, advice?: string): LoopxError {
  const message = `The project's state is damaged: ${what}. Nothing was changed or reset.${advice ? ` ${advice}` : ""}`;
  return new LoopxError("damaged_state", message, { hint: "loopx doctor" });
}

export function encode(commit: Omit<Entry, "sum" | "parent">, parent: string | null): { sum: string; bytes: Buffer } {
  const { format, seq, eventsBefore, at, actor, events, movedTo } = commit;
  // Without the nonce, two writers with the same command in the same millisecond would both see their line win.
  const nonce = Math.random().toString(36).slice(2, 10);
  const { sum, bytes } = withChecksum(
    JSON.stringify({ format, seq, parent, nonce, eventsBefore, at, actor, events, movedTo }),
  );
  // The first newline ends whatever a killed writer left unfinished.
  return { sum, bytes: Buffer.concat([Buffer.from("\n"), bytes, Buffer.from("\n")]) };
}

/**
 * The format number in bytes that failed their checksum, if they are whole JSON. A later format may compute its
 * checksums in another way.
 */
export function claimedFormat(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString())?.format;
  } catch {
    return undefined;
  }
}

/** The commit on a line that is sound, whichever line ending the file has been given. */
export function entryOn(line: Buffer): Entry | undefined {
  return parseChecked<Entry>(line.at(-1) === 13 ? line.subarray(0, -1) : line);
}

/** The lines of a folder's journal, whether they count or not. None if it has no journal. */
export function* linesIn(dir: string): Generator<Line> {
  const fd = unlessMissing(() => openSync(join(dir, JOURNAL), "r"));
  if (fd === undefined) return;
  try {
    yield* linesForward(fd, 0, fstatSync(fd).size);
  } finally {
    closeSync(fd);
  }
}

/**
 * Returns undefined for a line that a killed writer left unfinished. A whole line that does not match its checksum was
 * altered.
 */
function decode({ bytes, start }: Line): Entry | undefined {
  const entry = entryOn(bytes);
  const format = entry ? entry.format : claimedFormat(bytes);
  refuseNewerFormat(format);
  if (!entry && format !== undefined)
    throw damaged(`the line at byte ${start} of ${JOURNAL} does not match its checksum`);
  return entry;
}

/** The commits that follow `from`, or all of them. */
export function* commitsAfter(fd: number, from: Head | undefined): Generator<{ entry: Entry; head: Head }> {
  let head = from;
  for (const line of linesForward(fd, from?.end ?? 0, fstatSync(fd).size)) {
    const entry = decode(line);
    const seq = head?.seq ?? 0;
    // A writer that lost a race leaves a line with the number of a commit that exists already.
    if (!entry || entry.seq <= seq) continue;
    if (entry.seq !== seq + 1 || entry.parent !== (head?.sum ?? null)) {
      throw damaged(`commit ${seq + 1} is missing or unreadable before byte ${line.start} of ${JOURNAL}`);
    }
    head = {
      seq: entry.seq,
      sum: entry.sum,
      events: entry.eventsBefore + entry.events.length,
      start: line.start,
      end: line.start + line.bytes.length,
      movedTo: entry.movedTo,
    };
    yield { entry, head };
  }
  if (!head) throw damaged(`${JOURNAL} has no valid first commit`);
}

export function* commitsBackFrom(fd: number, head: Head): Generator<Entry> {
  let wanted: { seq: number; sum: string | null } = head;
  for (const line of linesBackward(fd, head.end)) {
    const entry = claimedSum(line.bytes) === wanted.sum ? decode(line) : undefined;
    if (entry?.seq !== wanted.seq) continue;
    yield entry;
    wanted = { seq: entry.seq - 1, sum: entry.parent };
  }
  if (wanted.seq > 0) throw damaged(`commit ${wanted.seq} is missing or unreadable in ${JOURNAL}`);
}

/** Whether the journal still has this commit where it was. */
export function holds(fd: number, head: Head): boolean {
  return fstatSync(fd).size >= head.end && claimedSum(readAt(fd, head.start, CHECKSUM_PREFIX_BYTES)) === head.sum;
}

/** Creates a journal atomically. Returns false, and changes nothing, if the folder has a journal already. */
export function createJournal(path: string, bytes: Buffer): boolean {
  const draft = draftOf(path);
  try {
    writeFileSync(draft, bytes, { flag: "wx", flush: true });
    linkSync(draft, path);
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  syncFolder(dirname(path));
  return true;
}
