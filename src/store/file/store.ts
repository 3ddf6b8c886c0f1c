import { closeSync, constants, fdatasyncSync, openSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Outcome } from "../../kernel/decide.js";
import { type Need, splitLive } from "../../kernel/retention.js";
import { applyInPlace, copyState, emptyState, type State } from "../../kernel/state.js";
import { syncFolder } from "../../system/durable.js";
import { bestEffort, LoopxError, unlessMissing } from "../../system/errors.js";
import type { Place } from "../../system/git.js";
import { refuseIfGone } from "../../system/project.js";
import { storeMoved } from "../address.js";
import { makeIgnoredFolder } from "../selection.js";
import { type Author, type Commit, commitAfter, firstCommit, type Reading, type Store, withRetired } from "../store.js";
import { commitsAfter, commitsBackFrom, createJournal, damaged, encode, type Head, holds, JOURNAL } from "./journal.js";
import { appendRetired, findRetired, IndexDamaged } from "./retired.js";
import { readSnapshot, type Snapshot, writeSnapshot } from "./snapshot.js";

/** Every command parses the journal's tail, so it is kept short next to the snapshot. */
const MIN_TAIL_BYTES = 10 * 1024;
const TAIL_SHARE = 1 / 32;

/** The state at `head`, and the snapshot from which that state was built. */
interface Loaded extends Snapshot {
  base: { end: number; bytes: number };
}

/** Creates the state folder. False if the project was connected already. */
export function createFileStore(dir: string, author: Author): boolean {
  makeIgnoredFolder(dir);
  const created = createJournal(join(dir, JOURNAL), encode(firstCommit(Date.now(), author), null).bytes.subarray(1));
  syncFolder(dirname(dir));
  return created;
}

export class FileStore implements Store {
  private loaded: Loaded | undefined;
  /** Where the journal ended when the snapshot was last read. */
  private readUntil = 0;

  /**
   * `owner` says whose recovery copy this is. With an owner, each write is checked against the copy and then added to
   * it.
   */
  constructor(
    readonly dir: string,
    private readonly owner?: Place,
  ) {}

  read(need: Need = {}): Promise<Reading> {
    return this.withJournal(constants.O_RDONLY, async (fd) => {
      const { loaded, state } = await this.load(fd, need);
      if (loaded.base.end === 0 && isDue(loaded)) await this.compact(fd);
      return { state, now: Date.now(), seq: loaded.head.seq };
    });
  }

  transact<R>(
    need: Need,
    author: Author,
    decide: (state: State, now: number) => Outcome<R>,
  ): Promise<Outcome<R> & { now: number }> {
    return this.withJournal(constants.O_RDWR | constants.O_APPEND, async (fd) => {
      const { withLock } = await import("./lock.js");
      const { catchUp, recoveryFolder, refuseIfCut } = await import("./recovery.js");
      const copy = this.owner && recoveryFolder(this.owner.root, this.owner.env);
      // Most of the reading is done before the lock, so that it is held briefly.
      this.refresh(fd);
      refuseIfCut(this.dir, copy);
      const outcome = await withLock(this.dir, async () => {
        for (;;) {
          const { loaded, state } = await this.load(fd, need);
          const now = Date.now();
          const decided = decide(state, now);
          const commit = commitAfter(loaded.head, now, author, decided.events);
          if (decided.events.length === 0 || this.append(fd, loaded, commit)) return { ...decided, now };
        }
      });
      // The journal is synced even if there are no events, because the answer "already done" may depend on a line whose
      // writer was killed before syncing it.
      fdatasyncSync(fd);
      const loaded = this.loaded as Loaded;
      if (outcome.events.length === 0) return outcome;
      if (copy) catchUp(this.dir, copy, loaded.head.end);
      if (loaded.base.end === 0 || isDue(loaded)) await this.compact(fd);
      return outcome;
    });
  }

  /**
   * Writes the snapshot if there is none, however short the journal is. Readers use the snapshot to notice that the
   * journal has lost commits.
   */
  ensureSnapshot(): Promise<void> {
    return this.withJournal(constants.O_RDONLY, async (fd) => {
      if (this.refresh(fd).base.end === 0) await this.compact(fd);
    });
  }

  async *history(order: "newest_first" | "oldest_first"): AsyncIterable<Commit> {
    const fd = this.open(constants.O_RDONLY);
    try {
      if (order === "newest_first") yield* commitsBackFrom(fd, this.refresh(fd).head);
      else for (const { entry } of commitsAfter(fd, undefined)) yield entry;
    } finally {
      closeSync(fd);
    }
  }

  async putBlob(text: string): Promise<string> {
    refuseIfGone(dirname(this.dir));
    return (await import("./blobs.js")).putBlob(this.dir, text);
  }

  async getBlob(hash: string): Promise<string | undefined> {
    return (await import("./blobs.js")).getBlob(this.dir, hash);
  }

  async close(): Promise<void> {
    this.loaded = undefined;
  }

  private open(flags: number): number {
    const fd = unlessMissing(() => openSync(join(this.dir, JOURNAL), flags));
    if (fd !== undefined) return fd;
    refuseIfGone(dirname(this.dir));
    throw damaged(`${JOURNAL} is missing`);
  }

  private async withJournal<T>(flags: number, work: (fd: number) => Promise<T>): Promise<T> {
    const fd = this.open(flags);
    try {
      return await work(fd);
    } finally {
      closeSync(fd);
    }
  }

  /**
   * Appends one line, then reads the journal's end. Returns true if this line is the commit that follows the head, and
   * false if another writer came first.
   */
  private append(fd: number, loaded: Loaded, commit: Commit): boolean {
    const { sum, bytes } = encode(commit, loaded.head.sum);
    const written = writeSync(fd, bytes);
    let won = false;
    this.loaded = advance(fd, loaded, {
      onCommit: (head) => {
        won ||= head.seq === commit.seq && head.sum === sum;
      },
    });
    if (!won && written < bytes.length) {
      throw new LoopxError(
        "io_error",
        "The disk is full, or the journal has reached the largest size allowed. The command was not recorded. Make room, then run it again.",
        { hint: "loopx doctor" },
      );
    }
    return won;
  }

  /** Catches up with the journal: from memory, else from the snapshot, else from its first line. */
  private refresh(fd: number): Loaded {
    const known = this.loaded;
    // The state in memory keeps every record that has finished since it was loaded, so it is dropped now and then. A
    // process that only reads would otherwise grow for ever.
    const isLean = known && known.head.end - Math.max(known.base.end, this.readUntil) <= 2 * longestTail(known);
    if (isLean && holds(fd, known.head)) this.loaded = advance(fd, known);
    else {
      this.loaded = notBehind(known, this.fromDisk(fd));
      this.readUntil = this.loaded.head.end;
    }
    return this.loaded;
  }

  private fromDisk(fd: number): Loaded {
    const snapshot = readSnapshot(this.dir);
    if (snapshot && holds(fd, snapshot.head)) {
      const base = { end: snapshot.head.end, bytes: snapshot.bytes };
      return advance(fd, { ...snapshot, base }, { inPlace: true });
    }
    return notBehind(snapshot, advance(fd, undefined));
  }

  private async load(fd: number, need: Need): Promise<{ loaded: Loaded; state: State }> {
    const loaded = this.refresh(fd);
    if (loaded.head.movedTo) throw storeMoved(loaded.head.movedTo);
    try {
      return {
        loaded,
        state: await withRetired(loaded.state, need, (table, ids) => findRetired(this.dir, loaded.index, table, ids)),
      };
    } catch (error) {
      if (!(error instanceof IndexDamaged)) throw error;
      const replayed = advance(fd, undefined);
      await this.save(fd, replayed);
      return { loaded: replayed, state: replayed.state };
    }
  }

  private async compact(fd: number): Promise<void> {
    let loaded = this.loaded as Loaded;
    // Another process may have written a snapshot since this process loaded the state.
    if (loaded.base.end > 0) loaded = this.loaded = this.fromDisk(fd);
    if (loaded.base.end === 0 || isDue(loaded)) await this.save(fd, loaded);
  }

  private async save(fd: number, loaded: Loaded): Promise<void> {
    this.loaded = loaded;
    await bestEffort(async () => {
      // The journal is synced first. After a power cut, a snapshot that is ahead of the journal would be taken for
      // damage.
      fdatasyncSync(fd);
      const { live, retired } = splitLive(loaded.state, Date.now());
      const snapshot = {
        project: loaded.project,
        head: loaded.head,
        index: appendRetired(this.dir, loaded.index, retired),
        state: live,
      };
      this.loaded = { ...snapshot, base: { end: loaded.head.end, bytes: await writeSnapshot(this.dir, snapshot) } };
    });
  }
}

/** A journal never gets shorter, so one that ends before a commit seen earlier has lost some. */
function notBehind(earlier: Snapshot | undefined, found: Loaded): Loaded {
  if (earlier?.project === found.project && earlier.head.seq > found.head.seq) {
    throw damaged(`${JOURNAL} ends at commit ${found.head.seq}, but ${earlier.head.seq} were written`);
  }
  return found;
}

function longestTail({ base }: Loaded): number {
  return Math.max(MIN_TAIL_BYTES, base.bytes * TAIL_SHARE);
}

function isDue(loaded: Loaded): boolean {
  return loaded.head.end - loaded.base.end > longestTail(loaded);
}

interface Advancing {
  onCommit?: (head: Head) => void;
  /** Nobody else holds the state, so it needs no copy. */
  inPlace?: boolean;
}

/** Applies the commits after `from`, or all of them. A state that was handed out is never changed. */
function advance(fd: number, from: Loaded | undefined, { onCommit, inPlace }: Advancing = {}): Loaded {
  let next: Loaded | undefined;
  for (const { entry, head } of commitsAfter(fd, from?.head)) {
    next ??= from
      ? { ...from, state: inPlace ? from.state : copyState(from.state) }
      : { project: head.sum, head, index: {}, state: emptyState(), base: { end: 0, bytes: 0 } };
    applyInPlace(next.state, entry.events);
    next.head = head;
    onCommit?.(head);
  }
  return next ?? (from as Loaded);
}
