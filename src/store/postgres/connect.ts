// Opens one connection. TLS is agreed here, not by pg, which has no "prefer" on a single socket.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect as dial, isIP, type Socket } from "node:net";
import type { Client } from "pg";
import { passwordFor, type Settings } from "./settings.js";

export interface Link {
  client: Client;
  socket: Socket;
}

const SSL_REQUEST = Uint8Array.of(0, 0, 0, 8, 4, 210, 22, 47);
const REFUSED_BY_HBA = "28000";

async function secured(socket: Socket, settings: Settings): Promise<Socket> {
  const { host, sslmode, sslrootcert, sslcert, sslkey, sslcrl, sslpassword } = settings;
  if (sslmode.startsWith("verify") && !sslrootcert)
    throw new Error(`sslmode=${sslmode} needs sslrootcert: a file, or "system" for the public authorities`);
  const read = (path: string | undefined): Buffer | undefined => (path ? readFileSync(path) : undefined);
  const tls = await import("node:tls");
  const secure = tls.connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    ca: sslrootcert === "system" ? undefined : read(sslrootcert),
    cert: read(sslcert),
    key: read(sslkey),
    crl: read(sslcrl),
    passphrase: sslpassword,
    rejectUnauthorized: sslrootcert !== undefined,
    checkServerIdentity: sslmode === "verify-full" ? tls.checkServerIdentity : () => undefined,
  });
  await once(secure, "secureConnect");
  return secure;
}

/** Null if the server hung up instead. */
function nextBytes(socket: Socket): Promise<string | null> {
  return new Promise((resolve, reject) => {
    socket.once("data", (bytes) => resolve(bytes.toString("latin1")));
    socket.once("close", () => resolve(null)).once("error", reject);
  });
}

async function logIn(socket: Socket, settings: Settings): Promise<Client> {
  const { Client } = await import("./driver.js");
  const { host, port, user, dbname, options, application_name, channel_binding } = settings;
  // pg expects to open the socket itself.
  const opened = Object.assign(socket, { connect: () => process.nextTick(() => socket.emit("connect")) });
  const client = new Client({
    stream: () => opened,
    host,
    port: Number(port),
    user,
    database: dbname,
    application_name,
    ssl: false,
    sslnegotiation: "postgres",
    enableChannelBinding: channel_binding !== "disable" && "encrypted" in socket,
    password: () => {
      if (channel_binding === "require" && !bound) throw unbound();
      return passwordFor(settings);
    },
    types: { getTypeParser: () => (text: string) => text },
  } as ConstructorParameters<typeof Client>[0]);
  // pg fills in what is left out from the process's variables, which may not be the session's.
  Object.assign((client as unknown as { connectionParameters: object }).connectionParameters, {
    options,
    replication: undefined,
  });
  let bound = false;
  let proved = false;
  const unbound = (): Error => new Error("channel_binding=require, but the server did not bind the channel");
  client.connection.once("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
    bound = "encrypted" in socket && mechanisms.includes("SCRAM-SHA-256-PLUS");
  });
  client.connection.once("authenticationSASLFinal", () => {
    proved = bound;
  });
  client.on("error", () => socket.destroy());
  await client.connect();
  if (channel_binding === "require" && !proved) throw unbound();
  return client;
}

async function attempt(settings: Settings, tls: "never" | "if_offered" | "always", onTls?: () => void): Promise<Link> {
  const { host, hostaddr = host, port, connect_timeout } = settings;
  const noDelay = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 10_000 };
  const raw = hostaddr.startsWith("/")
    ? dial(`${hostaddr}/.s.PGSQL.${port}`)
    : dial({ host: hostaddr, port: Number(port), ...noDelay });
  let socket = raw;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const error = (): Error => new Error(`no answer within ${connect_timeout} s`);
    if (Number(connect_timeout) > 0) timer = setTimeout(() => reject(error()), Number(connect_timeout) * 1000);
  });
  const open = async (): Promise<Link> => {
    await once(raw, "connect");
    if (tls !== "never") {
      raw.write(SSL_REQUEST);
      const answer = await nextBytes(raw);
      if (answer === "S") {
        onTls?.();
        socket = await secured(raw, settings);
      } else if (answer !== "N") throw new Error("it did not answer as PostgreSQL does");
      else if (tls === "always") throw new Error(`it does not offer TLS, which sslmode=${settings.sslmode} needs`);
    }
    return { client: await logIn(socket, settings), socket };
  };
  try {
    return await Promise.race([open(), late]);
  } catch (error) {
    raw.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export async function connect(settings: Settings): Promise<Link> {
  const { sslmode, host, hostaddr = host } = settings;
  if (sslmode === "disable" || hostaddr.startsWith("/")) return attempt(settings, "never");
  if (sslmode !== "allow" && sslmode !== "prefer") return attempt(settings, "always");
  let usedTls = false;
  try {
    return await attempt(settings, sslmode === "allow" ? "never" : "if_offered", () => {
      usedTls = true;
    });
  } catch (error) {
    const { code, severity } = error as { code?: string; severity?: string };
    const otherWayMayWork =
      sslmode === "allow" ? code === REFUSED_BY_HBA : usedTls && (code === REFUSED_BY_HBA || (code && !severity));
    if (!otherWayMayWork) throw error;
    return attempt(settings, sslmode === "allow" ? "always" : "never").catch(() => Promise.reject(error));
  }
}
