// Puts a history in a state folder. Every commit gets a new checksum, so a snapshot or a process that knew the old
// journal sees another project, and cannot mix the two.
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  fstatSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { claimedSum } from "../../system/checksum.js";
import { syncFolder, withFile, writeLines } from "../../system/durable.js";
import { bestEffort, errnoOf, unlessMissing } from "../../system/errors.js";
import { makeIgnoredFolder } from "../selection.js";
import { FORMAT } from "../store.js";
import { type Destination, type Piece, stateExists } from "../transfer.js";
import { getBlob, putBlob } from "./blobs.js";
import { encode, JOURNAL } from "./journal.js";
import { linesBackward, readAt } from "./lines.js";
import { INDEX } from "./retired.js";
import { SNAPSHOT } from "./snapshot.js";
import { FileStore } from "./store.js";

function newReplacedFolder(dir: string): string {
  mkdirSync(join(dir, "replaced"), { recursive: true });
  return mkdtempSync(join(dir, "replaced", `${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-`));
}

/** Moves the snapshot and the index out of use, and gives where they are. The next command rebuilds them. */
export function setCachesAside(dir: string, replacedFolder = newReplacedFolder(dir)): string {
  for (const name of [SNAPSHOT, INDEX]) unlessMissing(() => renameSync(join(dir, name), join(replacedFolder, name)));
  return replacedFolder;
}

async function* journalLines(dir: string, pieces: AsyncIterable<Piece>): AsyncGenerator<string> {
  let parent: string | null = null;
  for await (const piece of pieces) {
    if ("blob" in piece) putBlob(dir, piece.blob);
    else {
      const { sum, bytes } = encode(piece.commit, parent);
      yield bytes.toString("utf8", parent === null ? 1 : 0);
      parent = sum;
    }
  }
}

/**
 * Stops writers that still have a replaced journal open. It appends a line that breaks the chain of commits, so such
 * a writer fails instead of reporting a commit that nobody will read. The file is then replaced by `copy`, which gets
 * whatever was written between its making and that line.
 */
function fence(journal: string, copy: string): void {
  const actor = { id: "loopx", person: false };
  const seq = Number.MAX_SAFE_INTEGER;
  const { sum, bytes } = encode({ format: FORMAT, seq, eventsBefore: 0, at: Date.now(), actor, events: [] }, null);
  appendFileSync(journal, bytes);
  const copied = statSync(copy).size;
  withFile(journal, "r", (fd) => {
    for (const line of linesBackward(fd, fstatSync(fd).size)) {
      if (claimedSum(line.bytes) !== sum) continue;
      appendFileSync(copy, readAt(fd, copied, line.start - 1 - copied));
      break;
    }
  });
  withFile(copy, "r+", fsyncSync);
  renameSync(copy, journal);
}

/**
 * The folder has a whole journal at every moment: the old one, then the new. All that needs room comes before the
 * rename, and a full disk after it does not make the swap a failure.
 */
async function swap(dir: string, draft: string): Promise<string> {
  const replacedFolder = newReplacedFolder(dir);
  const kept = join(replacedFolder, JOURNAL);
  const copy = `${kept}.tmp`;
  try {
    unlessMissing(() => {
      linkSync(join(dir, JOURNAL), kept);
      copyFileSync(kept, copy);
    });
    syncFolder(replacedFolder);
    syncFolder(dirname(replacedFolder));
    renameSync(draft, join(dir, JOURNAL));
  } catch (error) {
    rmSync(replacedFolder, { recursive: true, force: true });
    throw error;
  }
  if (existsSync(kept)) await bestEffort(() => fence(kept, copy));
  rmSync(copy, { force: true });
  await bestEffort(() => setCachesAside(dir, replacedFolder));
  return replacedFolder;
}

export function fileDestination(dir: string): Destination {
  return {
    async install(pieces, { replace, check }) {
      makeIgnoredFolder(dir);
      const stage = mkdtempSync(join(dir, "incoming-"));
      const draft = join(stage, JOURNAL);
      let kept: string | undefined;
      try {
        await writeLines(draft, journalLines(dir, pieces));
        const staged = new FileStore(stage);
        staged.getBlob = async (hash) => getBlob(dir, hash);
        await check?.(staged);
        if (replace) kept = await swap(dir, draft);
        else linkSync(draft, join(dir, JOURNAL));
      } catch (error) {
        throw errnoOf(error) === "EEXIST" ? stateExists(dir) : error;
      } finally {
        rmSync(stage, { recursive: true, force: true });
      }
      syncFolder(dir);
      syncFolder(dirname(dir));
      await new FileStore(dir).ensureSnapshot();
      return kept;
    },
  };
}
