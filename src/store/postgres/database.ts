// One connection, used by one piece of work at a time and opened again when it breaks. Nothing is
// kept on it between transactions, so a pooler may give each to another server process.
import type { Environment } from "../../system/caller.js";
import { LoopxError } from "../../system/errors.js";
import type { Link } from "./connect.js";
import { withoutPassword } from "./remote.js";

/** Every value comes as the server's text: "t" or "f" for a boolean. */
type Row = Record<string, string | null>;

/** Gives the rows of the last statement. Without `values`, the text may hold several statements. */
export type Query = <R = Row>(text: string, values?: unknown[]) => Promise<R[]>;

/** How long a client that is stopped inside a transaction holds the others up. */
const IDLE_SECONDS = 4;
const LOCK_SECONDS = 30;
const SILENCE_SECONDS = 60;
/** Long enough for a server to restart. */
const PATIENCE_MS = 15_000;
const MAX_TRIES = 4;

/** Starting up, and too many connections. */
const PASSING = ["57P03", "53300"];

/** tcp_user_timeout covers a client that stops while it is being sent rows, which does not count as idle. */
export function begin(mode = "READ COMMITTED", idleSeconds = IDLE_SECONDS): string {
  return `BEGIN ISOLATION LEVEL ${mode};
    SET LOCAL idle_in_transaction_session_timeout = '${idleSeconds}s';
    SET LOCAL tcp_user_timeout = '${idleSeconds}s';
    SET LOCAL lock_timeout = '${LOCK_SECONDS}s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';`;
}

/** Text as SQL, whatever standard_conforming_strings is. Parameters would cost a round trip for each statement. */
export function literal(text: string): string {
  return `E'${text.replace(/['\\]/g, "$&$&")}'`;
}

/** The SQLSTATE behind an error that a query threw. */
export function sqlState(error: unknown): string | undefined {
  return error instanceof LoopxError ? (error.cause as { code?: string } | undefined)?.code : undefined;
}

export function isLost(error: unknown): boolean {
  return error instanceof LoopxError && error.code === "store_unreachable";
}

function causeOf(error: unknown): string {
  // A name with several addresses fails with one error for each.
  return error instanceof AggregateError ? error.errors.map(causeOf).join("; ") : (error as Error).message;
}

export class Database {
  /** The URL without its password. */
  readonly place: string;
  readonly #url: string;
  readonly #env: Environment;
  #link: Link | undefined;
  private wasReached = false;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(url: string, env: Environment) {
    this.#url = url;
    this.#env = env;
    this.place = withoutPassword(url);
  }

  /** Runs `work` alone on the connection. If that breaks, `work` starts again on a new one, unless `once`. */
  use<T>(work: (query: Query) => Promise<T>, { once = false } = {}): Promise<T> {
    const run = async (): Promise<T> => {
      for (let tries = 1; ; tries++) {
        const link = await this.open();
        link.socket.ref();
        try {
          return await work((text, values) => this.send(link, text, values));
        } catch (error) {
          // Hanging up rolls back whatever was begun.
          this.drop();
          if (once || !isLost(error) || tries === MAX_TRIES) throw error;
        } finally {
          // An idle connection does not keep a program from ending.
          link.socket.unref();
        }
      }
    };
    const result = this.queue.then(run);
    this.queue = result.catch(() => {});
    return result;
  }

  /** One transaction, never repeated. It is rolled back if `work` throws. */
  transaction<T>(work: (query: Query) => Promise<T>, { idleSeconds = IDLE_SECONDS } = {}): Promise<T> {
    return this.use(
      async (query) => {
        await query(begin(undefined, idleSeconds));
        const result = await work(query);
        await query("COMMIT");
        return result;
      },
      { once: true },
    );
  }

  async close(): Promise<void> {
    await this.queue;
    const link = this.#link;
    this.#link = undefined;
    // The client's closing message is written at once, so there is no need to wait for the server to close the
    // connection.
    link?.client.end().catch(() => {});
  }

  private drop(): void {
    this.#link?.socket.destroy();
    this.#link = undefined;
  }

  private async open(): Promise<Link> {
    if (this.#link && !this.#link.socket.destroyed) return this.#link;
    const [{ connect }, { settingsOf }] = await Promise.all([import("./connect.js"), import("./settings.js")]);
    const settings = await settingsOf(this.#url, this.#env);
    for (let waited = 0, pause = 50; ; waited += pause, pause = Math.min(pause * 2, 1000)) {
      const started = Date.now();
      try {
        this.#link = await connect(settings);
        this.wasReached = true;
        return this.#link;
      } catch (error) {
        const { code = "", severity } = error as { code?: string; severity?: string };
        const mayPass = PASSING.includes(code) || (this.wasReached && (!severity || /^(08|57)/.test(code)));
        waited += Date.now() - started;
        if (!mayPass || waited >= PATIENCE_MS) throw this.failure("store_unreachable", "cannot be reached", error);
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    }
  }

  private async send<R>({ client, socket }: Link, text: string, values?: unknown[]): Promise<R[]> {
    const giveUp = (): unknown => socket.destroy(new Error(`no answer within ${SILENCE_SECONDS} s`));
    socket.setTimeout(SILENCE_SECONDS * 1000, giveUp);
    try {
      return [await client.query(text, values)].flat().at(-1)?.rows ?? [];
    } catch (error) {
      const { code = "", severity } = error as { code?: string; severity?: string };
      if (!severity || /^(08|57P|25P03)/.test(code)) throw this.failure("store_unreachable", "was cut off", error);
      if (code === "55P03") throw this.failure("store_busy", `stayed locked for ${LOCK_SECONDS} s`, error);
      throw this.failure("store_error", "refused a statement", error);
    } finally {
      socket.setTimeout(0, giveUp);
    }
  }

  private failure(code: string, what: string, cause: unknown): LoopxError {
    const message = `The store at ${this.place} ${what}: ${causeOf(cause).replace(/\.$/, "")}.`;
    return new LoopxError(code, message, { hint: "loopx doctor", cause });
  }
}
