// index/: records that left the live state, in shards that are only appended to. Each line names
// the one before it and the snapshot names the last, so a lost or altered line cannot go unnoticed,
// and lines from a snapshot that lost a race are never read.
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type State, TABLES, type Table } from "../../kernel/state.js";
import { CHECKSUM_PREFIX_BYTES, checksum, claimedSum, matchesChecksum, withChecksum } from "../../system/checksum.js";
import { unlessMissing } from "../../system/errors.js";

export const INDEX = "index";

/** By shard, the sum of its latest line. */
export type IndexHeads = Record<string, string>;

export class IndexDamaged extends Error {}

const RECORDS_PER_LINE = 200;

function shardOf(table: Table, id: string): string {
  return `${table}-${checksum(Buffer.from(id)).slice(-1)}`;
}

export function appendRetired(dir: string, heads: IndexHeads, retired: State): IndexHeads {
  const shards = new Map<string, unknown[]>();
  for (const table of TABLES) {
    for (const record of retired[table].values()) {
      const shard = shardOf(table, record.id);
      if (!shards.get(shard)?.push(record)) shards.set(shard, [record]);
    }
  }
  if (shards.size > 0) mkdirSync(join(dir, INDEX), { recursive: true });
  const next = { ...heads };
  for (const [shard, records] of shards) {
    const lines: Buffer[] = [];
    for (let start = 0; start < records.length; start += RECORDS_PER_LINE) {
      const { sum, bytes } = withChecksum(
        JSON.stringify({ parent: next[shard] ?? "", records: records.slice(start, start + RECORDS_PER_LINE) }),
      );
      lines.push(Buffer.from("\n"), bytes);
      next[shard] = sum;
    }
    appendFileSync(join(dir, INDEX, `${shard}.jsonl`), Buffer.concat([...lines, Buffer.from("\n")]));
  }
  return next;
}

/** A shard's lines, newest first. */
function* chain(dir: string, shard: string, head: string): Generator<Buffer> {
  const bytes = unlessMissing(() => readFileSync(join(dir, INDEX, `${shard}.jsonl`))) ?? Buffer.alloc(0);
  let wanted = head;
  for (let end = bytes.length; wanted && end > 0; ) {
    const start = bytes.lastIndexOf(10, end - 1) + 1;
    const line = bytes.subarray(start, end);
    end = start - 1;
    if (claimedSum(line) !== wanted || !matchesChecksum(line)) continue;
    yield line;
    wanted =
      /^"parent":"(\w*)"/.exec(line.toString("latin1", CHECKSUM_PREFIX_BYTES, CHECKSUM_PREFIX_BYTES + 32))?.[1] ?? "";
  }
  if (wanted) throw new IndexDamaged(shard);
}

/** The latest version of each record asked for. */
export function findRetired(
  dir: string,
  heads: IndexHeads,
  table: Table,
  ids: Set<string> | "all",
): Iterable<{ id: string }> {
  const shards =
    ids === "all"
      ? Object.keys(heads).filter((shard) => shard.startsWith(`${table}-`))
      : [...ids].map((id) => shardOf(table, id));
  // For a few ids, searching the bytes is much cheaper than parsing every line.
  const needles = ids !== "all" && ids.size <= 16 ? [...ids].map((id) => `"id":${JSON.stringify(id)}`) : undefined;
  const found = new Map<string, { id: string }>();
  for (const shard of new Set(shards)) {
    // Records that retired lately are in a shard's last lines, so the older lines are read only for what is still missing.
    const enough = ids === "all" ? Infinity : found.size + shards.filter((each) => each === shard).length;
    for (const line of chain(dir, shard, heads[shard] ?? "")) {
      if (needles && !needles.some((needle) => line.includes(needle))) continue;
      for (const record of JSON.parse(line.toString()).records as { id: string }[]) {
        if (!found.has(record.id) && (ids === "all" || ids.has(record.id))) found.set(record.id, record);
      }
      if (found.size === enough) break;
    }
  }
  return found.values();
}
