// Connection settings as psql finds them: in the URL, else in a PG* variable, else by default.
import { existsSync, readFileSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { usageError } from "../../system/errors.js";
import { isOn, platform } from "../../system/platform/platform.js";
import { splitQuery } from "./remote.js";

const VARIABLES = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  user: "PGUSER",
  dbname: "PGDATABASE",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslcrl: "PGSSLCRL",
  sslpassword: "",
  channel_binding: "PGCHANNELBINDING",
  connect_timeout: "PGCONNECT_TIMEOUT",
  application_name: "PGAPPNAME",
  options: "PGOPTIONS",
  target_session_attrs: "PGTARGETSESSIONATTRS",
} as const;

/** Hosting services add these for other clients' pools. loopx works through any pooler without them. */
const POOL_OPTIONS = ["pgbouncer", "connection_limit", "pool_timeout"];

/** For each value of target_session_attrs, what has to be true of the server. With one host, a preference asks nothing. */
export const SESSION_TESTS: Record<string, string | undefined> = {
  any: undefined,
  "prefer-standby": undefined,
  "read-write": "current_setting('transaction_read_only') = 'off'",
  "read-only": "current_setting('transaction_read_only') = 'on'",
  primary: "NOT pg_is_in_recovery()",
  standby: "pg_is_in_recovery()",
};

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const SOCKET_FOLDER = "/var/run/postgresql";

type Option = keyof typeof VARIABLES;
type Given = Partial<Record<Option, string>>;
export type Settings = Given &
  Record<"host" | "port" | "user" | "dbname" | "sslmode" | "connect_timeout" | "channel_binding", string>;

async function inUrl(url: string): Promise<Given> {
  const { parse } = await import("./driver.js");
  const [base, query] = splitQuery(url);
  let given: Record<string, unknown>;
  let pairs: string[][];
  try {
    // The options are read apart, since the library gives sslmode meanings that psql does not.
    const { host, port, user, password, database } = parse(base);
    given = { host, port, user, password, dbname: database };
    pairs = query.split("&").map((pair) => pair.split(/=(.*)/, 2).map(decodeURIComponent));
  } catch {
    throw usageError("The store's URL cannot be read. It names one host, as in postgres://user@host:5432/database.");
  }
  for (const [name, value] of pairs) {
    if (!name || POOL_OPTIONS.includes(name)) continue;
    // An unknown option is refused, because the user's security might depend on it.
    if (!Object.hasOwn(VARIABLES, name))
      throw usageError(`The store's URL has an unknown option. It takes ${Object.keys(VARIABLES).join(", ")}.`);
    given[name] = value;
  }
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value));
}

export async function settingsOf(url: string, env: Environment): Promise<Settings> {
  const given = await inUrl(url);
  for (const [name, variable] of Object.entries(VARIABLES)) if (env[variable]) given[name as Option] ??= env[variable];
  const home = env.HOME ?? env.USERPROFILE;
  const inHome = (path: string): string | undefined =>
    home && existsSync(join(home, path)) ? join(home, path) : undefined;
  const user = given.user ?? userInfo().username;
  const settings: Settings = {
    port: "5432",
    dbname: user,
    sslmode: given.sslrootcert === "system" ? "verify-full" : "prefer",
    channel_binding: "prefer",
    connect_timeout: "10",
    application_name: "loopx",
    passfile: inHome(".pgpass"),
    sslrootcert: inHome(".postgresql/root.crt"),
    sslcrl: inHome(".postgresql/root.crl"),
    sslcert: inHome(".postgresql/postgresql.crt"),
    sslkey: inHome(".postgresql/postgresql.key"),
    ...given,
    user,
    host: given.host ?? given.hostaddr ?? defaultHost(),
  };
  if (!SSL_MODES.includes(settings.sslmode)) throw usageError(`sslmode is one of ${SSL_MODES.join(", ")}.`);
  if (settings.sslrootcert === "system" && settings.sslmode !== "verify-full")
    throw usageError("sslrootcert=system needs sslmode=verify-full.");
  if (!["disable", "prefer", "require"].includes(settings.channel_binding))
    throw usageError("channel_binding is one of disable, prefer, require.");
  if (!Object.hasOwn(SESSION_TESTS, settings.target_session_attrs ?? "any"))
    throw usageError(`target_session_attrs is one of ${Object.keys(SESSION_TESTS).join(", ")}.`);
  if (!/^[1-9]\d*$/.test(settings.port) || Number(settings.port) > 65_535)
    throw usageError("The store's port is a number from 1 to 65535.");
  if (!/^\d{1,6}$/.test(settings.connect_timeout)) throw usageError("connect_timeout is a whole number of seconds.");
  return settings;
}

function defaultHost(): string {
  if (isOn("windows")) return "localhost";
  return existsSync(SOCKET_FOLDER) ? SOCKET_FOLDER : "/tmp";
}

/** Finds the password. It is called only when the server asks for one. */
export function passwordFor({ password, passfile, host, port, dbname, user }: Settings): string {
  if (password) return password;
  const stats = passfile ? statSync(passfile, { throwIfNoEntry: false }) : undefined;
  if (passfile && stats?.isFile()) {
    if (platform().hasFileModes && stats.mode & 0o077)
      throw new Error(`a password is needed, and ${passfile} is not used while others can read it (chmod 600)`);
    const wanted = [host === defaultHost() ? "localhost" : host, port, dbname, user];
    const plain = (field: string): string => field.replace(/\\(.)/g, "$1");
    for (const line of readFileSync(passfile, "utf8").split(/\r?\n/)) {
      const fields = [...`${line}:`.matchAll(/((?:\\.|[^:\\])*):/gy)].map((match) => match[1] as string);
      if (fields[4] && wanted.every((value, n) => fields[n] === "*" || plain(fields[n] as string) === value))
        return plain(fields[4]);
    }
  }
  throw new Error("a password is needed: set PGPASSWORD, or add a line to ~/.pgpass");
}
