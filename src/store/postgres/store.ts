// A project in PostgreSQL. Writers take turns on its head row, and readers take no lock.
import type { Outcome } from "../../kernel/decide.js";
import type { Need } from "../../kernel/retention.js";
import type { State } from "../../kernel/state.js";
import type { Environment } from "../../system/caller.js";
import { LoopxError } from "../../system/errors.js";
import { type Author, type Commit, commitAfter, type Reading, type Store, withRetired } from "../store.js";
import { begin, Database, isLost, type Query } from "./database.js";
import { type Head, OlderSchema, readHead, retiredAt, StaleHead } from "./reads.js";
import type { Remote } from "./remote.js";
import { ensureSchema } from "./schema.js";
import { appending, locking, storingBlob } from "./writes.js";

const FIRST_PAGE = 32;
const LARGEST_PAGE = 1024;

export class PostgresStore implements Store {
  readonly database: Database;
  readonly project: string;
  /** The latest head seen, so that the next read fetches only what changed. */
  private known: Head | undefined;

  constructor({ url, project }: Remote, env: Environment) {
    this.database = new Database(url, env);
    this.project = project;
  }

  read(need: Need = {}): Promise<Reading> {
    return this.use(async (query) => {
      const reading = async (first?: string): Promise<Reading> => {
        const head = await this.head(query, first);
        return { state: await withRetired(head.live, need, retiredAt(query, head)), now: head.now, seq: head.seq };
      };
      try {
        return await reading();
      } catch (error) {
        if (!(error instanceof StaleHead)) throw error;
        const held = await reading(begin("REPEATABLE READ READ ONLY"));
        await query("COMMIT");
        return held;
      }
    });
  }

  async transact<R>(
    need: Need,
    author: Author,
    decide: (state: State, now: number) => Outcome<R>,
  ): Promise<Outcome<R> & { now: number }> {
    const { randomUUID } = await import("node:crypto");
    const lock = begin() + locking(this.project);
    /** A commit that was sent to the server, but whose answer never came. */
    let sent: { id: string; seq: number; token: string; outcome: Outcome<R> & { now: number } } | undefined;
    const attempt = async (query: Query): Promise<Outcome<R> & { now: number }> => {
      if (sent) {
        // Once the lock is ours, the earlier transaction has ended one way or the other.
        const found = await query(
          `${lock} SELECT FROM loopx.commits WHERE project = ${sent.id} AND seq = ${sent.seq} AND token = '${sent.token}'`,
        );
        await query("ROLLBACK");
        if (found.length > 0) return sent.outcome;
        sent = undefined;
      }
      // Most of the reading is done before the lock, so that it is held briefly.
      if (!this.known) await this.head(query);
      const head = await this.head(query, lock);
      const { id, now } = head;
      const outcome = { ...decide(await withRetired(head.live, need, retiredAt(query, head)), now), now };
      const { events } = outcome;
      if (events.length === 0) return query("ROLLBACK").then(() => outcome);
      const commit = commitAfter(head, now, author, events);
      const [seq, token] = [commit.seq, randomUUID()];
      const { sql, live } = appending(id, head.live, [commit], token);
      sent = { id, seq, token, outcome };
      await query(`${sql} COMMIT`).catch((error) => {
        if (!isLost(error)) sent = undefined;
        throw error;
      });
      this.known = { id, seq, token, now, live, events: head.events + events.length };
      return outcome;
    };
    return this.use(attempt).catch((error) => {
      if (!sent) throw error;
      const message = `${error.message} The command may or may not have been recorded: look before you run it again.`;
      throw new LoopxError("commit_unknown", message, { hint: "loopx history", cause: error });
    });
  }

  async *history(order: "newest_first" | "oldest_first"): AsyncIterable<Commit> {
    const { id, seq } = await this.use((query) => this.head(query));
    // No transaction stays open between pages, since a reader may be slow or leave early.
    for (let done = 0, size = FIRST_PAGE; done < seq; done += size, size = Math.min(size * 2, LARGEST_PAGE)) {
      const count = Math.min(size, seq - done);
      const [from, direction] = order === "oldest_first" ? [done + 1, "ASC"] : [seq - done - count + 1, "DESC"];
      const rows = await this.use((query) =>
        query<{ body: string }>(`SELECT body FROM loopx.commits
          WHERE project = ${id} AND seq >= ${from} AND seq < ${from + count} ORDER BY seq ${direction}`),
      );
      if (rows.length < count) {
        const message = `The project "${this.project}" in ${this.database.place} lacks some of commits ${from} to ${from + count - 1}. A person can restore a backup.`;
        throw new LoopxError("damaged_state", message, { hint: "loopx doctor --deep" });
      }
      for (const { body } of rows) yield JSON.parse(body);
    }
  }

  async putBlob(text: string): Promise<string> {
    const hash = (await import("../../system/digest.js")).sha256(text);
    await this.use(async (query) => query(storingBlob((await this.head(query)).id, hash, text)));
    return hash;
  }

  async getBlob(hash: string): Promise<string | undefined> {
    const [row] = await this.use((query) =>
      query<{ body: string }>(
        `SELECT encode(body, 'base64') AS body FROM loopx.blobs
          WHERE project = (SELECT id FROM loopx.projects WHERE name = $1) AND hash = $2`,
        [this.project, hash],
      ),
    );
    return row && Buffer.from(row.body, "base64").toString();
  }

  close(): Promise<void> {
    return this.database.close();
  }

  private async head(query: Query, first?: string): Promise<Head> {
    this.known = await readHead(query, { project: this.project, place: this.database.place }, this.known, first);
    return this.known;
  }

  private async use<T>(work: (query: Query) => Promise<T>): Promise<T> {
    try {
      return await this.database.use(work);
    } catch (error) {
      if (!(error instanceof OlderSchema)) throw error;
      await ensureSchema(this.database);
      return this.database.use(work);
    }
  }
}
