// A journal is sealed by a commit without events that names the new place. It goes through the
// parent check like any other, so every write is either before it or refused. The next commit lifts it.
import { closeSync, constants, fdatasyncSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/errors.js";
import { unseal } from "../../system/seal.js";
import { type Author, FORMAT } from "../store.js";
import { commitsAfter, type Entry, encode, type Head, JOURNAL } from "./journal.js";
import { linesForward } from "./lines.js";

function latest(fd: number, from: Head | undefined): Head {
  let last = from;
  for (const { head } of commitsAfter(fd, from)) last = head;
  return last as Head;
}

/** Seals the journal, or with no place lifts the seal. False if it was sealed, or open, already. */
export function setSeal(dir: string, actor: Author, movedTo: string | undefined): boolean {
  const fd = openSync(join(dir, JOURNAL), constants.O_RDWR | constants.O_APPEND);
  try {
    for (let head = latest(fd, undefined); Boolean(head.movedTo) !== Boolean(movedTo); head = latest(fd, head)) {
      const commit = { format: FORMAT, seq: head.seq + 1, eventsBefore: head.events, at: Date.now(), actor };
      const { sum, bytes } = encode({ ...commit, events: [], movedTo }, head.sum);
      writeFileSync(fd, bytes);
      const [winner] = commitsAfter(fd, head);
      if (winner?.head.sum !== sum) continue;
      fdatasyncSync(fd);
      return true;
    }
    return false;
  } finally {
    closeSync(fd);
  }
}

/** Where the journal in a folder says that its project went. */
export function sealOf(dir: string): string | undefined {
  const fd = unlessMissing(() => openSync(join(dir, JOURNAL), "r"));
  if (fd === undefined) return undefined;
  try {
    // Lines that lost a race may come last, so the end alone does not tell. Nor may damage hide a seal.
    let last: Entry | undefined;
    for (const { bytes } of linesForward(fd, 0, fstatSync(fd).size)) {
      const entry = unseal<Entry>(bytes);
      if (entry && entry.seq > (last?.seq ?? 0)) last = entry;
    }
    return last?.movedTo;
  } finally {
    closeSync(fd);
  }
}
