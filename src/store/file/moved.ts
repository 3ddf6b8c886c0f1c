// A journal is sealed when its project has moved to another store. The seal is a commit without events that names the
// new place. It passes the parent check like any commit, so every other write either comes before it or is refused. A
// later commit lifts the seal.
import { constants, existsSync, fdatasyncSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withFile } from "../../system/durable.js";
import { type Author, commitAfter } from "../store.js";
import { commitsAfter, type Entry, encode, entryOn, type Head, JOURNAL, linesIn } from "./journal.js";

function latest(fd: number, from: Head | undefined): Head {
  let last = from;
  for (const { head } of commitsAfter(fd, from)) last = head;
  return last as Head;
}

/**
 * Seals the journal, or lifts the seal if `movedTo` is undefined. Returns false if the journal was in that state
 * already.
 */
export function setSeal(dir: string, actor: Author, movedTo: string | undefined): boolean {
  return withFile(join(dir, JOURNAL), constants.O_RDWR | constants.O_APPEND, (fd) => {
    for (let head = latest(fd, undefined); Boolean(head.movedTo) !== Boolean(movedTo); head = latest(fd, head)) {
      const { sum, bytes } = encode({ ...commitAfter(head, Date.now(), actor, []), movedTo }, head.sum);
      writeFileSync(fd, bytes);
      const [winner] = commitsAfter(fd, head);
      if (winner?.head.sum !== sum) continue;
      fdatasyncSync(fd);
      return true;
    }
    return false;
  });
}

/** Where the journal in a folder says that its project went. */
export function sealOf(dir: string): string | undefined {
  // The last line may be one that lost a race, so it cannot tell alone. A seal has to be found in a damaged journal
  // too.
  let last: Entry | undefined;
  for (const { bytes } of linesIn(dir)) {
    const entry = entryOn(bytes);
    if (entry && entry.seq > (last?.seq ?? 0)) last = entry;
  }
  return last?.movedTo;
}

/** Whether a folder has a journal that no move has sealed. */
export function hasOpenJournal(dir: string): boolean {
  return existsSync(join(dir, JOURNAL)) && sealOf(dir) === undefined;
}
