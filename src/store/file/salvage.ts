// The longest unbroken history that a damaged journal and its recovery copy hold between them.
import { type Commit, refuseNewerFormat } from "../store.js";
import { claimedFormat, type Entry, entryOn, linesIn } from "./journal.js";
import { readSnapshot } from "./snapshot.js";

export interface Salvage {
  /** The number of the last commit that can be read. Every earlier commit can be read too. */
  saved: number;
  /** How many of the readable commits could be reached only with the recovery copy. */
  fromCopy: number;
  /** The copy holds another history, so none of it is used. */
  copyDisagrees: boolean;
  /** The latest commit known to have been written. */
  written: number;
  /** Commits past the break that are still legible, but cannot be applied. */
  stranded: Pick<Commit, "seq" | "at" | "actor">[];
  commits(): Generator<Commit>;
}

/** Each line's commit; "altered" for a whole line that fails its checksum. */
function* scan(dir: string): Generator<Entry | "altered"> {
  for (const { bytes } of linesIn(dir)) {
    const entry = entryOn(bytes);
    refuseNewerFormat(entry?.format);
    if (entry) yield entry;
    else if (claimedFormat(bytes) !== undefined) yield "altered";
  }
}

/** Follows parents through the folders in turn, until none has the next commit. */
function* chain(dirs: string[]): Generator<Entry> {
  let head: { seq: number; sum: string | null } = { seq: 0, sum: null };
  for (let before = -1; before < head.seq; ) {
    before = head.seq;
    for (const dir of dirs) {
      for (const entry of scan(dir)) {
        if (entry === "altered" || entry.seq !== head.seq + 1 || entry.parent !== head.sum) continue;
        head = entry;
        yield entry;
      }
    }
  }
}

const sumsOf = (dirs: string[]): string[] => Array.from(chain(dirs), ({ sum }) => sum);

/**
 * Whether a chain of commits belongs to the journal's history. Any chain does if no line of the journal can be read.
 */
function agrees(dir: string, own: string[], other: string[]): boolean {
  if (own.length > 0) return own.every((sum, index) => sum === (other[index] ?? sum));
  let legible = false;
  for (const entry of scan(dir)) {
    if (entry === "altered") continue;
    if (other[entry.seq - 2] === entry.parent) return true;
    legible = true;
  }
  return !legible;
}

export function salvage(dir: string, copy: string | undefined): Salvage {
  const own = sumsOf([dir]);
  const dirs = copy !== undefined && agrees(dir, own, sumsOf([copy])) ? [copy, dir] : [dir];
  const sums = dirs.length > 1 ? sumsOf(dirs) : own;
  const snapshot = readSnapshot(dir);
  let written = Math.max(sums.length, snapshot && snapshot.project === sums[0] ? snapshot.head.seq : 0);
  const stranded = new Map<number, Salvage["stranded"][number]>();
  for (const source of dirs) {
    let seq = 0;
    for (const entry of scan(source)) {
      // An altered line's own number cannot be trusted, so it counts as the one after the last sound line.
      if (entry === "altered") written = Math.max(written, seq + 1);
      else {
        seq = Math.max(seq, entry.seq);
        if (entry.seq > sums.length && !stranded.has(entry.seq))
          stranded.set(entry.seq, { seq: entry.seq, at: entry.at, actor: entry.actor });
      }
    }
    written = Math.max(written, seq);
  }
  return {
    saved: sums.length,
    fromCopy: sums.length - own.length,
    copyDisagrees: copy !== undefined && dirs.length === 1,
    written,
    stranded: [...stranded.values()].sort((a, b) => a.seq - b.seq),
    commits: () => chain(dirs),
  };
}
