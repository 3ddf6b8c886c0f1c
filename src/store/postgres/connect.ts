// Opens one connection as psql would. pg does the TLS and the login. It knows only "with TLS" and
// "without", so sslmode=prefer and sslmode=allow try one way and then, on a new socket, the other.
import { readFileSync } from "node:fs";
import { isIP, Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import type { Client } from "pg";
import { passwordFor, SESSION_TESTS, type Settings } from "./settings.js";

export interface Link {
  client: Client;
  socket: Socket;
}

/** How far an attempt came, which says whether TLS can be what made it fail. */
interface Progress {
  stage: "preparing" | "dialling" | "greeting" | "logging_in" | "timed_out";
}

const REFUSED_BY_HBA = "28000";

const codeOf = (error: unknown): string | undefined => (error as { code?: string }).code;

function tlsOptions(settings: Settings): ConnectionOptions {
  const { host, sslmode, sslrootcert, sslcert, sslkey, sslcrl, sslpassword } = settings;
  if (sslmode.startsWith("verify") && !sslrootcert)
    throw new Error(`sslmode=${sslmode} needs sslrootcert: a file, or "system" for the public authorities`);
  const read = (path: string | undefined): Buffer | undefined => (path ? readFileSync(path) : undefined);
  return {
    // With hostaddr, pg dials an address, but the certificate is still checked against this name.
    host,
    servername: isIP(host) ? undefined : host,
    ca: sslrootcert === "system" ? undefined : read(sslrootcert),
    cert: read(sslcert),
    key: read(sslkey),
    crl: read(sslcrl),
    passphrase: sslpassword,
    rejectUnauthorized: sslrootcert !== undefined,
    ...(sslmode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
}

/**
 * Gives a check that throws unless the server has offered channel binding, or has finished a login with it.
 * pg binds the channel when it can but has no option to insist, so this listens to the server's messages.
 * If pg stopped announcing them, every login would be refused; none would pass unbound.
 */
function watchBinding(client: Client, tls: boolean): (needed: "offered" | "proved") => void {
  const seen = { offered: false, proved: false };
  client.connection.once("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
    seen.offered = tls && mechanisms.includes("SCRAM-SHA-256-PLUS");
  });
  client.connection.once("authenticationSASLFinal", () => {
    seen.proved = seen.offered;
  });
  return (needed) => {
    if (!seen[needed]) throw new Error("channel_binding=require, but the server did not bind the channel");
  };
}

async function attempt(settings: Settings, tls: boolean, progress: Progress = { stage: "preparing" }): Promise<Link> {
  const { Client } = await import("./driver.js");
  const { host, hostaddr = host, port, user, dbname, application_name, channel_binding, connect_timeout } = settings;
  const socket = new Socket();
  const client = new Client({
    stream: () => socket,
    host: hostaddr,
    port: Number(port),
    user,
    database: dbname,
    application_name,
    // Given no options, pg takes the process's PGOPTIONS, which may not be the session's. A blank stands for none.
    options: settings.options || (process.env.PGOPTIONS ? " " : undefined),
    ssl: tls && tlsOptions(settings),
    sslnegotiation: "postgres",
    enableChannelBinding: tls && channel_binding !== "disable",
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    password: () => {
      progress.stage = "logging_in";
      requireBinding?.("offered");
      return passwordFor(settings);
    },
    types: { getTypeParser: () => (text: string) => text },
  } as ConstructorParameters<typeof Client>[0]);
  const requireBinding = channel_binding === "require" ? watchBinding(client, tls) : undefined;
  client.on("error", () => socket.destroy());
  progress.stage = "dialling";
  socket.once("connect", () => {
    progress.stage = "greeting";
  });
  const giveUp = (): void => {
    progress.stage = "timed_out";
    socket.destroy(new Error(`no answer within ${connect_timeout} s`));
  };
  const timer = Number(connect_timeout) > 0 ? setTimeout(giveUp, Number(connect_timeout) * 1000) : undefined;
  try {
    await client.connect();
    progress.stage = "logging_in";
    requireBinding?.("proved");
    const { target_session_attrs: wanted = "any" } = settings;
    const test = SESSION_TESTS[wanted];
    if (test && (await client.query(`SELECT WHERE ${test}`)).rowCount === 0)
      throw new Error(`target_session_attrs=${wanted}, but the server is not ${wanted}`);
    return { client, socket };
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export async function connect(settings: Settings): Promise<Link> {
  const { sslmode, host, hostaddr = host } = settings;
  if (sslmode === "disable" || hostaddr.startsWith("/")) return attempt(settings, false);
  if (sslmode !== "allow" && sslmode !== "prefer") return attempt(settings, true);
  const tlsFirst = sslmode === "prefer";
  const progress: Progress = { stage: "preparing" };
  try {
    return await attempt(settings, tlsFirst, progress);
  } catch (first) {
    const isFromServer = "severity" in (first as Error);
    const tlsFailed = tlsFirst && !isFromServer && ["preparing", "greeting"].includes(progress.stage);
    if (!tlsFailed && codeOf(first) !== REFUSED_BY_HBA) throw first;
    // An error without a code says only that the server has no TLS, so the second one tells more.
    return attempt(settings, !tlsFirst).catch((second) => Promise.reject(codeOf(first) ? first : second));
  }
}
