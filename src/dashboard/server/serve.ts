// Listens on loopback until the session is interrupted.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { count, flag, type InputOf, object, optional, parse } from "../../operations/core/input.js";
import { type Session, warn } from "../../operations/core/session.js";
import { checksum } from "../../system/checksum.js";
import { errnoOf, LoopxError } from "../../system/errors.js";
import { openBrowser } from "./browser.js";
import { pictureOf } from "./picture.js";
import { Projects } from "./projects.js";
import { listenerFor } from "./routes.js";

const serveInput = () => object({ port: optional(count(0, 65_535)), open: flag() });
export type ServeInput = InputOf<typeof serveInput>;

export interface Listening {
  url: string;
  read_only: boolean;
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    if (errnoOf(error) !== "EADDRINUSE") throw error;
    const message = `Port ${port} is in use. Without --port, the dashboard takes a free one.`;
    throw new LoopxError("port_in_use", message, { hint: "loopx dashboard" });
  }
  return (server.address() as AddressInfo).port;
}

/**
 * A browser keeps drafts for each port, so a project has the same one at each launch while it is free. It lies below the
 * ports that systems hand out by themselves.
 */
function usualPort(root: string): number {
  return 20_000 + (Number.parseInt(checksum(Buffer.from(root)), 16) % 10_000);
}

export async function serve(session: Session, input: ServeInput, announce: (at: Listening) => void): Promise<object> {
  const { port, open = true } = parse(serveInput(), input);
  const projects = new Projects(session);
  const secret = randomBytes(32).toString("base64url");
  const server = createServer(listenerFor(projects, secret, session.log));
  try {
    // A project that cannot be read fails here, as it would for any other command.
    await projects.select(undefined, undefined)(pictureOf);
    const signal = session.signal() ?? new AbortController().signal;
    const taken = await (port === undefined
      ? listen(server, usualPort(session.project.root)).catch(() => listen(server, 0))
      : listen(server, port));
    const url = `http://127.0.0.1:${taken}/#${secret}`;
    announce({ url, read_only: !session.actor.person });
    if (open)
      openBrowser(url, session.env).catch(() =>
        warn(session, "no browser could be started. Open the address yourself."),
      );
    if (!signal.aborted) await once(signal, "abort");
    return {};
  } finally {
    server.close();
    server.closeAllConnections();
    await projects.close();
  }
}
