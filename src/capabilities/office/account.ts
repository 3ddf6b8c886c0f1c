// What the mail and calendar providers ask of their settings and input before they connect.
import type * as z from "zod/mini";

type Variables = Record<string, string | undefined>;

export function setting(env: Variables, name: string): string {
  const value = env[name];
  if (!value) throw new Error(`${name} is not set.`);
  return value;
}

/** `schemes` are the plain one and the one with TLS. Only a loopback host may go without TLS. */
export function serverIn(
  env: Variables,
  name: string,
  schemes: [plain: string, secure: string],
): { url: URL; host: string; secure: boolean; loopback: boolean } {
  const given = setting(env, name);
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url?.hostname || !schemes.includes(url.protocol.slice(0, -1)))
    throw new Error(`${name} needs an address such as ${schemes[1]}://host.`);
  if (url.username || url.password)
    throw new Error(`${name} holds a user or password. Those have their own variables.`);
  const host = url.hostname.replace(/^\[|\]$/g, "").toLowerCase();
  const loopback = /^(localhost|::1|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3})$/.test(host);
  return { url, host, secure: url.protocol === `${schemes[1]}:`, loopback };
}

export function inputAs<S extends z.ZodMiniType>(schema: S, input: unknown): z.output<S> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues[0] as z.core.$ZodIssue;
  if (issue.code === "unrecognized_keys") throw new Error(`The input has the unknown key "${issue.keys[0]}".`);
  throw new Error(`"${String(issue.path[0])}" ${issue.message.replace("Invalid input", "is missing or not valid")}.`);
}

export function requireOwnKey(draft: { key: string }, key: string | null): void {
  if (draft.key !== key) throw new Error(`This draft goes only under the key "${draft.key}".`);
}

/** For a handler whose every failure is known to have changed nothing. */
export function harmless<Request, Reply>(
  handler: (request: Request) => Promise<Reply>,
): (request: Request) => Promise<Reply | { error: string }> {
  return (request) => handler(request).catch(failure);
}

export function failure(cause: unknown): { error: string } {
  // An IMAP server's reason is in responseText, and a failed fetch's in its cause.
  const { message, responseText, cause: inner } = cause as Error & { responseText?: string; cause?: Error };
  return { error: [message, responseText, inner?.message].filter(Boolean).join(": ") || String(cause) };
}
