// The statements that add to a project.
import { splitLive } from "../../kernel/retention.js";
import { apply, type State, TABLES } from "../../kernel/state.js";
import type { Commit } from "../store.js";
import { begin, literal } from "./database.js";

/** An id as JSON, in which any text is valid for the server. */
export function keyOf(id: string): string {
  return literal(JSON.stringify(id));
}

/**
 * Waits for a project's other writers. The name is locked first: a restore gives it to another row,
 * and whoever had waited for the old row alone would then race the new row's writers.
 */
export function locking(name: string): string {
  return `SELECT pg_advisory_xact_lock(hashtextextended(${literal(`loopx ${name}`)}, 0));
    SELECT seq, moved_to FROM loopx.projects WHERE name = ${literal(name)} FOR UPDATE;`;
}

/** A whole transaction in one simple query, which the server runs only once it has all of it: a stopped client holds no lock. */
export function storingBlob(project: string, hash: string, text: string): string {
  return `${begin()} INSERT INTO loopx.blobs (project, hash, body)
    VALUES (${project}, '${hash}', decode('${Buffer.from(text).toString("base64")}', 'base64')) ON CONFLICT DO NOTHING; COMMIT`;
}

interface Writes {
  sql: string;
  /** The live records afterwards. */
  live: State;
}

/**
 * Appends commits to the project with the given row id, whose live records are `before`, and moves
 * its head. The caller holds the head's lock. `token` marks the last commit as this writer's.
 */
export function appending(project: string, before: State, commits: Commit[], token?: string): Writes {
  const bodies = commits.map((commit) => JSON.stringify(commit));
  const last = commits.at(-1) as Commit;
  // Applied as a reader will parse them, so that what is remembered equals what is stored.
  const events = bodies.flatMap((body) => (JSON.parse(body) as Commit).events);
  const after = apply(before, events);
  const { live } = splitLive(after, last.at);
  const records: string[] = [];
  for (const table of TABLES) {
    const put = (id: string, isLive: boolean, body: string): unknown =>
      records.push(`(${project}, '${table}', ${keyOf(id)}, ${isLive}, ${last.seq}, ${body})`);
    for (const [id, record] of after[table]) {
      const isLive = live[table].has(id);
      if (!isLive || record !== before[table].get(id)) put(id, isLive, literal(JSON.stringify(record)));
    }
    // A dropped record leaves a row without a body, so that a client which has cached the record learns that it is
    // gone.
    for (const id of before[table].keys()) if (!after[table].has(id)) put(id, false, "NULL");
  }
  const rows = commits.map(
    (commit, n) =>
      `(${project}, ${commit.seq}, ${token && commit === last ? literal(token) : "DEFAULT"}, ${literal(bodies[n] as string)})`,
  );
  const upsert = `INSERT INTO loopx.records AS old (project, kind, key, live, seq, body) VALUES ${records.join(",")}
    ON CONFLICT (project, kind, key) DO UPDATE SET live = excluded.live, seq = excluded.seq, body = excluded.body,
      position = CASE WHEN old.live THEN old.position ELSE excluded.position END;`;
  const sql = `INSERT INTO loopx.commits (project, seq, token, body) VALUES ${rows.join(",")};
    ${records.length > 0 ? upsert : ""}
    UPDATE loopx.projects SET seq = ${last.seq}, events = ${last.eventsBefore + last.events.length},
      format = greatest(format, ${last.format}) WHERE id = ${project};`;
  return { sql, live };
}
