// Reads a project's head and records.
import { copyState, emptyState, type State, type Table } from "../../kernel/state.js";
import { LoopxError } from "../../system/errors.js";
import { storeMoved } from "../address.js";
import { type Lookup, refuseNewerFormat } from "../store.js";
import { literal, type Query, sqlState } from "./database.js";
import { refuseNewerSchema, SCHEMA_VERSION } from "./schema.js";
import { keyOf } from "./writes.js";

export const NOW = "floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint";

/** The live records at one commit. */
export interface Head {
  /** The project's row. */
  id: string;
  seq: number;
  /** Tells this commit from another of the same number, after a restore or a failover. */
  token: string;
  events: number;
  now: number;
  live: State;
}

/** Thrown when a record is newer than the head that was read before it. */
export class StaleHead extends Error {}

export class OlderSchema extends Error {}

const NO_TABLE = ["42P01", "3F000"];

function notInDatabase(project: string, place: string): LoopxError {
  const message = `There is no project "${project}" in ${place}. LOOPX_STORE_PROJECT names the project, and "loopx connect" creates it.`;
  return new LoopxError("not_connected", message, { hint: "loopx connect" });
}

interface HeadRow extends Record<"id" | "seq" | "token" | "events" | "now" | "format" | "version", string> {
  moved_to: string | null;
  continues: "t" | "f";
  records: string | null;
}

/** One round trip: `first`, then the head with the records that changed since `known`, or all live ones. */
export async function readHead(
  query: Query,
  { project, place }: { project: string; place: string },
  known: Head | undefined,
  first = "",
): Promise<Head> {
  const records = (where: string): string =>
    `(SELECT string_agg('["' || kind || '",' || key || ',' || CASE WHEN live THEN body ELSE 'null' END || ']', ',' ORDER BY position)
      FROM loopx.records WHERE project = p.id AND ${where})`;
  const continues = known
    ? `EXISTS (SELECT FROM loopx.commits WHERE project = p.id AND seq = ${known.seq} AND token = ${literal(known.token)})`
    : "false";
  const [row] = await query<HeadRow>(`${first}
    SELECT p.id, p.seq, p.events, p.format, p.moved_to, ${NOW} AS now, ${continues} AS continues,
      (SELECT version FROM loopx.version) AS version,
      (SELECT token FROM loopx.commits WHERE project = p.id AND seq = p.seq) AS token,
      CASE WHEN ${continues} THEN ${known ? records(`seq > ${known.seq}`) : "NULL"} ELSE ${records("live")} END AS records
    FROM loopx.projects p WHERE p.name = ${literal(project)}`).catch((error) => {
    if (NO_TABLE.includes(sqlState(error) ?? "")) return [];
    throw error;
  });
  if (!row) throw notInDatabase(project, place);
  refuseNewerSchema(Number(row.version));
  if (Number(row.version) < SCHEMA_VERSION) throw new OlderSchema();
  refuseNewerFormat(Number(row.format));
  if (row.moved_to !== null) throw storeMoved(row.moved_to);
  let live = known && row.continues === "t" ? known.live : emptyState();
  if (row.records !== null) {
    live = copyState(live);
    for (const [table, id, record] of JSON.parse(`[${row.records}]`) as [Table, string, object | null][]) {
      if (record) (live[table] as Map<string, unknown>).set(id, record);
      else live[table].delete(id);
    }
  }
  const { id, token } = row;
  return { id, token, seq: Number(row.seq), events: Number(row.events), now: Number(row.now), live };
}

export function retiredAt(query: Query, head: Head): Lookup {
  return async (table, ids) => {
    const among = ids === "all" ? "" : `AND key IN (${[...ids].map(keyOf).join(",")})`;
    const rows = await query(`SELECT seq, body FROM loopx.records
      WHERE project = ${head.id} AND kind = '${table}' ${among} AND (NOT live OR seq > ${head.seq}) ORDER BY position`);
    if (rows.some(({ seq }) => Number(seq) > head.seq)) throw new StaleHead();
    return rows.flatMap(({ body }) => (body ? JSON.parse(body) : []));
  };
}
