// A throwaway PostgreSQL for tests, stress runs and benchmarks. It shares nothing with the system's own cluster.
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chownSync,
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { unlessMissing } from "../src/system/errors.js";

const INSTALLED = "/usr/lib/postgresql";
const HOST = "127.0.0.1";
const USER = "loopx";
const START_WITHIN_MS = 60_000;

/** `immediate` skips the checkpoint, so the next start recovers from the log as it does after a crash. */
export type Shutdown = "fast" | "immediate";
const SIGNALS = { fast: "SIGINT", immediate: "SIGQUIT" } as const;

export interface ServerOptions {
  /** As in postgresql.conf, such as `{ ssl: "on" }`. */
  settings?: Record<string, string | number>;
  /** Put in the data folder for the server's user alone, such as `server.key`, `server.crt` or `pg_hba.conf`. */
  files?: Record<string, string>;
}

export interface PostgresServer {
  /** With the password, for a superuser. */
  url: string;
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
  /** Holds the socket, the log and the data. */
  folder: string;
  /** Runs one statement on a connection of its own. */
  query<Row extends pg.QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Gives the URL of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Shuts down and keeps the data, until `restart`. */
  halt(mode?: Shutdown): Promise<void>;
  /** Comes back on the same port. */
  restart(mode?: Shutdown): Promise<void>;
  /** Shuts down and removes everything. */
  stop(): Promise<void>;
}

/** The folder of the newest installed server's programs, laid out as Debian and Ubuntu do. */
export function postgresPrograms(): string | undefined {
  return (unlessMissing(() => readdirSync(INSTALLED)) ?? [])
    .toSorted((a, b) => Number(b) - Number(a))
    .map((version) => join(INSTALLED, version, "bin"))
    .find((folder) => existsSync(join(folder, "initdb")));
}

/** PostgreSQL refuses to run as root. Not `postgres`, who owns the system's cluster. */
function unprivileged(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, HOST);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

const isRunning = (child?: ChildProcess): child is ChildProcess => child?.exitCode === null && !child.signalCode;

export async function startPostgres({ settings = {}, files = {} }: ServerOptions = {}): Promise<PostgresServer> {
  const programs = postgresPrograms();
  if (!programs) throw new Error(`There is no PostgreSQL server in ${INSTALLED}. Install the package "postgresql".`);
  const owner = unprivileged();
  const folder = mkdtempSync(join(tmpdir(), "loopx-pg-"));
  const [data, log, passwordFile] = [join(folder, "data"), join(folder, "server.log"), join(folder, "password")];
  const asOwner = { ...owner, cwd: folder, env: { LC_ALL: "C" } };
  const password = randomBytes(12).toString("hex");
  let child: ChildProcess | undefined;

  const give = (path: string, text?: string): void => {
    if (text !== undefined) writeFileSync(path, text, { mode: 0o600 });
    if (owner) chownSync(path, owner.uid, owner.gid);
  };
  const discard = (): void => {
    process.off("exit", discard);
    if (isRunning(child)) child.kill(SIGNALS.immediate);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  const halt = async (mode: Shutdown = "fast"): Promise<void> => {
    if (isRunning(child) && child.kill(SIGNALS[mode])) await once(child, "exit");
  };
  const stop = (): Promise<void> => halt("immediate").then(discard);
  const launch = async (port: number): Promise<void> => {
    const all = { ...settings, port, listen_addresses: HOST, unix_socket_directories: folder };
    const args = ["-D", data, ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])];
    const output = openSync(log, "a");
    child = spawn(join(programs, "postgres"), args, { ...asOwner, stdio: ["ignore", output, output] });
    closeSync(output);
    // The pid file's last line is the server's state, which is also what pg_ctl waits for.
    const ready = new RegExp(`^${child.pid}\\n.*\\nready *\\n$`, "s");
    const deadline = performance.now() + START_WITHIN_MS;
    while (!ready.test(unlessMissing(() => readFileSync(join(data, "postmaster.pid"), "utf8")) ?? "")) {
      if (!isRunning(child) || performance.now() > deadline)
        throw new Error(`PostgreSQL did not start:\n${readFileSync(log, "utf8").slice(-2000)}`);
      await sleep(20);
    }
  };

  process.on("exit", discard);
  let port: number;
  try {
    give(folder);
    give(passwordFile, password);
    const init = ["-D", data, "-U", USER, "-A", "scram-sha-256", "-E", "UTF8", "--pwfile", passwordFile, "--no-sync"];
    await promisify(execFile)(join(programs, "initdb"), init, asOwner);
    for (const [name, text] of Object.entries(files)) give(join(data, name), text);
    port = await freePort();
    await launch(port);
  } catch (error) {
    await stop();
    throw error;
  }

  const login = { host: HOST, port, user: USER, password, database: "postgres" };
  const urlOf = (database: string): string => `postgres://${USER}:${password}@${HOST}:${port}/${database}`;
  const query: PostgresServer["query"] = async (text, values) => {
    // The socket works whatever the settings demand of TCP clients.
    const client = new pg.Client({ ...login, host: folder, ssl: false });
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  };
  const createDatabase = async (): Promise<string> => {
    const name = `scratch_${randomBytes(6).toString("hex")}`;
    await query(`CREATE DATABASE ${name}`);
    return urlOf(name);
  };
  const restart = (mode?: Shutdown): Promise<void> => halt(mode).then(() => launch(port));
  return { ...login, url: urlOf(login.database), folder, query, createDatabase, halt, restart, stop };
}
