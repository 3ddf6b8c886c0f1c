// A backup file: a header line, one piece a line, and a last line with the SHA-256 of all before it.
import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { sha256 } from "../system/digest.js";
import { draftOf, syncFolder, withFile, writeLines } from "../system/durable.js";
import { LoopxError } from "../system/errors.js";
import { linesForward, readAt } from "./file/lines.js";
import { FORMAT, refuseNewerFormat } from "./store.js";
import { type Origin, type Piece, portable } from "./transfer.js";

const HEADER = /^\{"loopx_backup":(\d+)\}/;

async function* linesOf(pieces: AsyncIterable<Piece>): AsyncGenerator<string> {
  const hash = createHash("sha256");
  const line = (value: object): string => {
    const text = `${JSON.stringify(value)}\n`;
    hash.update(text);
    return text;
  };
  yield line({ loopx_backup: FORMAT });
  for await (const piece of pieces) yield line(piece);
  yield `${JSON.stringify({ sha256: hash.digest("hex") })}\n`;
}

/** Publishes a whole backup or none. */
export async function writeBackup(path: string, pieces: AsyncIterable<Piece>): Promise<void> {
  const draft = draftOf(path);
  try {
    await writeLines(draft, linesOf(pieces), 0o600);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  syncFolder(dirname(path));
}

function formatOf(fd: number): number | undefined {
  const found = HEADER.exec(new TextDecoder().decode(readAt(fd, 0, 64)));
  return found ? Number(found[1]) : undefined;
}

/**
 * The reason why a backup of `store` must not replace the file, or undefined if the new backup would hold every commit
 * that the file holds.
 */
export async function lossByReplacing(path: string, store: Origin): Promise<string | undefined> {
  const there = statSync(path, { throwIfNoEntry: false });
  if (!there || (there.isFile() && there.size === 0)) return undefined;
  if (!there.isFile() || withFile(path, "r", formatOf) === undefined) return "exists and is not a loopx backup";
  const history = store.history("oldest_first")[Symbol.asyncIterator]();
  try {
    for await (const piece of readBackup(path)) {
      if ("blob" in piece) continue;
      const own = await history.next();
      if (!own.done && JSON.stringify(portable(own.value)) === JSON.stringify(portable(piece.commit))) continue;
      const { seq } = piece.commit;
      return seq === 1 ? "is a backup of another project" : `holds history that this project lacks, from commit ${seq}`;
    }
    return undefined;
  } catch (error) {
    if (error instanceof LoopxError && error.code === "bad_backup") return "is a backup that was cut or altered";
    throw error;
  } finally {
    await history.return?.();
  }
}

/** `store`, with the blobs that only the backup at `path` still has, as after a restore from the recovery copy. */
export function withBlobsOf(path: string, store: Origin): Origin {
  const readLost = async (): Promise<Map<string, string>> => {
    const lost = new Map<string, string>();
    for await (const piece of statSync(path, { throwIfNoEntry: false })?.size ? readBackup(path) : []) {
      if (!("blob" in piece)) continue;
      const hash = sha256(piece.blob);
      if ((await store.getBlob(hash)) === undefined) lost.set(hash, piece.blob);
    }
    return lost;
  };
  let lost: Promise<Map<string, string>> | undefined;
  return {
    history: (order) => store.history(order),
    async getBlob(hash) {
      const own = await store.getBlob(hash);
      if (own !== undefined) return own;
      lost ??= readLost();
      return (await lost).get(hash);
    },
  };
}

/**
 * Reads a backup's pieces. Damage may be reported as late as after the last piece, so the caller must publish nothing
 * until the pieces have ended.
 */
export async function* readBackup(path: string): AsyncGenerator<Piece> {
  const refuse = (why: string): LoopxError => new LoopxError("bad_backup", `${path} ${why}. Nothing was changed.`);
  const fd = openSync(path, "r");
  try {
    const format = formatOf(fd);
    if (format === undefined) throw refuse('is not a loopx backup, which is UTF-8 and begins with {"loopx_backup"');
    refuseNewerFormat(format);
    const decoder = new TextDecoder();
    const hash = createHash("sha256");
    let records = 0;
    let seq = 0;
    let ended = false;
    for (const { bytes, start } of linesForward(fd, 0, fstatSync(fd).size)) {
      const text = decoder.decode(bytes).trim();
      if (text === "") continue;
      if (ended) throw refuse(`goes on after its checksum, at byte ${start}`);
      const record = parse(text);
      if (typeof record?.sha256 === "string") {
        if (record.sha256 !== hash.digest("hex")) throw refuse("was altered: it does not match its checksum");
        ended = true;
        continue;
      }
      hash.update(`${text}\n`);
      if (records++ === 0) continue;
      if (typeof record?.blob === "string") yield { blob: record.blob };
      else if (record?.commit?.seq === ++seq && Array.isArray(record.commit.events)) yield record as Piece;
      else throw refuse(`was cut or altered at byte ${start}`);
    }
    if (!ended || seq === 0) throw refuse(`was cut short after commit ${seq}`);
  } finally {
    closeSync(fd);
  }
}

function parse(text: string): { sha256?: unknown; blob?: unknown; commit?: Record<string, unknown> } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
