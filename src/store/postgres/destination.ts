// Puts a history in a database. It is built under a name that nobody uses, in short transactions,
// and published by a rename, so the project's writers are held up only for that.
import { randomUUID } from "node:crypto";
import { emptyState } from "../../kernel/state.js";
import type { Environment } from "../../system/caller.js";
import { sha256 } from "../../system/digest.js";
import { LoopxError } from "../../system/errors.js";
import { describeRemote } from "../address.js";
import { type Commit, FORMAT } from "../store.js";
import { type Destination, type Piece, stateExists } from "../transfer.js";
import type { Remote } from "./remote.js";
import { ensureSchema } from "./schema.js";
import { PostgresStore } from "./store.js";
import { appending, locking, storingBlob } from "./writes.js";

const BATCH_CHARS = 512 * 1024;

async function fill(staged: PostgresStore, id: string, pieces: AsyncIterable<Piece>): Promise<void> {
  let state = emptyState();
  let batch: Commit[] = [];
  let chars = 0;
  const flush = async (): Promise<void> => {
    if (batch.length === 0) return;
    const { sql, live } = appending(id, state, batch);
    await staged.database.transaction((query) => query(sql));
    [state, batch, chars] = [live, [], 0];
  };
  for await (const piece of pieces) {
    if ("blob" in piece) {
      // The store's own putBlob reads the head, and there is none before the first batch.
      await staged.database.use((query) => query(storingBlob(id, sha256(piece.blob), piece.blob)));
    } else {
      batch.push(piece.commit);
      chars += JSON.stringify(piece.commit).length;
      if (chars >= BATCH_CHARS) await flush();
    }
  }
  await flush();
}

/**
 * A project in a database as a destination. With `expected`, an existing project is replaced only if it has not
 * changed since it was seen.
 */
export function postgresDestination(
  remote: Remote,
  env: Environment,
  expected?: { movedTo: string | undefined; seq?: number },
): Destination {
  const { url, project } = remote;
  const beside = (word: string): string => `${[...project].slice(0, 96).join("")}.${word}-${randomUUID().slice(0, 8)}`;
  return {
    async install(pieces, { replace, check }) {
      const staged = new PostgresStore({ url, project: beside("incoming") }, env);
      const { database } = staged;
      await ensureSchema(database);
      const [row] = await database.transaction((query) =>
        query("INSERT INTO loopx.projects (name, format) VALUES ($1, $2) RETURNING id", [staged.project, FORMAT]),
      );
      try {
        await fill(staged, row?.id as string, pieces);
        await check?.(staged);
        return await database.transaction(async (query) => {
          const [old] = await query(locking(project));
          if (old && !replace) throw stateExists(describeRemote(remote));
          const written = expected?.seq !== undefined && Number(old?.seq) !== expected.seq;
          if (written || (old?.moved_to ?? undefined) !== expected?.movedTo)
            throw new LoopxError("state_changed", "The project changed meanwhile, so it was not replaced. Try again.");
          const kept = beside("replaced");
          await query("UPDATE loopx.projects SET name = $2 WHERE name = $1", [project, kept]);
          await query("UPDATE loopx.projects SET name = $2 WHERE name = $1", [staged.project, project]);
          return old && describeRemote({ url, project: kept });
        });
      } catch (error) {
        // The project is deleted by its staging name. If the rename succeeded and only its answer was lost, that name
        // is unused and nothing is deleted.
        const dropped = database.use((query) => query("DELETE FROM loopx.projects WHERE name = $1", [staged.project]));
        await dropped.catch(() => {});
        throw error;
      } finally {
        await staged.close();
      }
    },
  };
}
