// A place is a folder or a database that a project can be moved from or to. Unlike a Store, a place can be read while
// it is sealed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../system/caller.js";
import { addressOf, describeRemote } from "./address.js";
import { fileDestination } from "./file/destination.js";
import { JOURNAL } from "./file/journal.js";
import { sealOf, setSeal } from "./file/moved.js";
import { FileStore } from "./file/store.js";
import { sqlState } from "./postgres/database.js";
import { postgresDestination } from "./postgres/destination.js";
import type { Remote } from "./postgres/remote.js";
import { PostgresStore } from "./postgres/store.js";
import type { Author } from "./store.js";
import type { Destination, Origin } from "./transfer.js";

export interface FoundProject {
  movedTo: string | undefined;
}

export interface Place extends Origin {
  address: string;
  label: string;
  /** Returns undefined if the place holds no project. */
  look(): Promise<FoundProject | undefined>;
  /**
   * Seals the place, or lifts the seal if `address` is undefined. Returns false if the place was in that state already.
   */
  setSeal(author: Author, address: string | undefined): Promise<boolean>;
  destination(seen: FoundProject | undefined): Destination;
  close(): Promise<void>;
}

const NO_TABLE = ["42P01", "3F000"];
const PAGE = 256;

export function filePlace(dir: string, machine: string): Place {
  const store = new FileStore(dir);
  return {
    address: `${dir} on ${machine}`,
    label: dir,
    look: async () => (existsSync(join(dir, JOURNAL)) ? { movedTo: sealOf(dir) } : undefined),
    setSeal: async (author, address) => setSeal(dir, author, address),
    history: (order) => store.history(order),
    getBlob: (hash) => store.getBlob(hash),
    destination: () => fileDestination(dir),
    close: () => store.close(),
  };
}

export function postgresPlace(remote: Remote, env: Environment): Place {
  const store = new PostgresStore(remote, env);
  const { database, project } = store;
  return {
    address: addressOf(remote),
    label: describeRemote(remote),
    async look() {
      const [row] = await database
        .use((query) => query("SELECT moved_to FROM loopx.projects WHERE name = $1", [project]))
        .catch((error) => (NO_TABLE.includes(sqlState(error) ?? "") ? [] : Promise.reject(error)));
      return row && { movedTo: row.moved_to ?? undefined };
    },
    // The update waits for the writer that holds the row, and every later one sees it.
    async setSeal(_, address) {
      const sql = "UPDATE loopx.projects SET moved_to = $2 WHERE name = $1 AND (moved_to IS NULL) = $3 RETURNING id";
      const rows = await database.transaction((query) => query(sql, [project, address ?? null, address !== undefined]));
      return rows.length > 0;
    },
    async *history(order) {
      const sql = `SELECT body FROM loopx.commits WHERE project = (SELECT id FROM loopx.projects WHERE name = $1)
        AND seq ${order === "oldest_first" ? "> $2 ORDER BY seq" : "< $2 ORDER BY seq DESC"} LIMIT ${PAGE}`;
      for (let seq = order === "oldest_first" ? 0 : Number.MAX_SAFE_INTEGER; ; ) {
        const rows = await database.use((query) => query<{ body: string }>(sql, [project, seq]));
        for (const { body } of rows) {
          const commit = JSON.parse(body);
          seq = commit.seq;
          yield commit;
        }
        if (rows.length < PAGE) return;
      }
    },
    getBlob: (hash) => store.getBlob(hash),
    destination: (seen) => postgresDestination(remote, env, seen),
    close: () => store.close(),
  };
}
