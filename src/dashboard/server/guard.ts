// Who may be answered, and what a browser may do with the answer.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { LoopxError } from "../../system/errors.js";

export const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cache-Control": "no-store",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
};

export class HttpError extends LoopxError {
  constructor(
    readonly status: number,
    code: string,
    message: string,
    hint?: string,
  ) {
    super(code, message, { hint });
  }
}

/** Another site can point its own name at loopback, or send requests here from its own origin. */
export function requireOwnOrigin({ headers: { host = "", origin }, socket }: IncomingMessage): void {
  const own = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!own.includes(host)) throw new HttpError(403, "foreign_host", `The dashboard answers only as ${own[0]}.`);
  if (origin !== undefined && origin !== `http://${host}`)
    throw new HttpError(403, "foreign_origin", "The dashboard answers only its own page.");
}

export function requireSecret({ headers: { authorization = "" } }: IncomingMessage, secret: string): void {
  // Digests have one length, which the comparison needs.
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  if (timingSafeEqual(digest(authorization), digest(`Bearer ${secret}`))) return;
  const message = "The secret is missing, or is from an earlier launch. Open the whole address that loopx printed.";
  throw new HttpError(401, "unauthorized", message, "loopx dashboard");
}
