// One message to one target.
import { basename } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { withoutCaller } from "../../hosts/identity.js";
import { type Environment, withoutStore } from "../../system/caller.js";
import { isOn } from "../../system/platform/platform.js";
import { runProcess } from "../../system/process.js";
import { MASK, mask } from "../../system/secrets.js";
import { inert, plain } from "../../system/text.js";
import type { Session } from "../core/session.js";
import type { Notice } from "./notices.js";
import type { Channel, Format } from "./targets.js";

export const TIMEOUT_MS = 10_000;
/**
 * The longest message in characters. Even at four bytes a character, it stays under the 4,096 bytes that ntfy shows as
 * a message.
 */
const MESSAGE_CHARS = 900;

/** Discord refuses a message of more than 2,000 characters. */
const DISCORD_CHARS = 1990;

const TITLES: Record<Notice["event"], string> = {
  question: "a question needs you",
  stalled: "work has stalled",
  goal_ended: "a goal has ended",
  budget: "a budget is nearly spent",
  test: "a test from loopx",
};

interface Payload {
  event: Notice["event"];
  reason: string;
  project: string;
  goal_id: string | null;
  gate_id: string | null;
  title: string;
  message: string;
  next: string;
  at: string;
}

/** An address with only its site left: the path, the login and even a subdomain can be the secret. */
export function maskAddresses(text: string): string {
  return text.replace(/\bhttps?:\/\/[^\s"']+/gi, (address) => {
    if (!URL.canParse(address)) return MASK;
    const { protocol, hostname } = new URL(address);
    const site = /^[\d.]+$/.test(hostname) ? hostname : hostname.split(".").slice(-2).join(".");
    return `${protocol}//${site === hostname ? "" : "*."}${site}/${MASK}`;
  });
}

async function payloadOf({ project, env }: Session, notice: Notice): Promise<Payload> {
  const { event, reason, goal, gate } = notice;
  const chars = [...inert(await mask(notice.message, env))];
  return {
    event,
    reason,
    project: project.root,
    goal_id: goal ?? null,
    gate_id: gate ?? null,
    title: inert(`${basename(project.root)}: ${TITLES[event]}`),
    message: chars.slice(0, MESSAGE_CHARS).join("") + (chars.length > MESSAGE_CHARS ? "…" : ""),
    next: event === "question" || event === "stalled" ? "loopx inbox" : "loopx status",
    at: new Date().toISOString(),
  };
}

const withoutMarkup = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Markup has no effect in a code block, and only backticks in a row can end one. */
function discordBlock(text: string): string {
  const chars = [...text.replace(/`(?=`)/g, "`\u200b")];
  return ["```", chars.slice(0, DISCORD_CHARS).join(""), "```"].join("\n");
}

const JSON_TYPE = { "content-type": "application/json" };

const REQUESTS: Record<Format, (payload: Payload) => { headers: Record<string, string>; body: string }> = {
  json: (payload) => ({ headers: JSON_TYPE, body: JSON.stringify(payload) }),
  slack: ({ title, message, next }) => ({
    headers: JSON_TYPE,
    body: JSON.stringify({
      text: withoutMarkup(`${title}\n${message}\nNext: ${next}`),
      mrkdwn: false,
      parse: "none",
      unfurl_links: false,
      unfurl_media: false,
    }),
  }),
  discord: ({ title, message, next }) => ({
    headers: JSON_TYPE,
    body: JSON.stringify({
      content: discordBlock(`${title}\n${message}\nNext: ${next}`),
      allowed_mentions: { parse: [] },
    }),
  }),
  ntfy: ({ title, message, next, event }) => ({
    headers: {
      "content-type": "text/plain; charset=utf-8",
      // The title is sent as an RFC 2047 encoded word, which can hold any text and cannot break out of its header.
      title: `=?UTF-8?B?${Buffer.from(title).toString("base64")}?=`,
      tags: event,
    },
    body: `${message}\nNext: ${next}`,
  }),
};

async function post(address: string, format: Format, payload: Payload): Promise<string | undefined> {
  try {
    const { headers, body } = REQUESTS[format](payload);
    const url = new URL(address);
    const login = percentDecoded(`${url.username}:${url.password}`);
    url.username = "";
    url.password = "";
    const response = await fetch(url, {
      method: "POST",
      headers: {
        ...headers,
        ...(login !== ":" && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
      },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? undefined : `the server answered ${response.status}`;
  } catch (error) {
    // The error's own message may quote the address.
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return name === "TimeoutError" ? "the server did not answer in time" : `no connection (${cause?.code ?? name})`;
  }
}

const MAC_SCRIPT =
  'const app = Application.currentApplication(); app.includeStandardAdditions = true; const read = (name) => $.NSProcessInfo.processInfo.environment.objectForKey(name).js; app.displayNotification(read("LOOPX_NOTIFY_MESSAGE"), { withTitle: read("LOOPX_NOTIFY_TITLE") })';
const WINDOWS_SCRIPT =
  "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $n = New-Object System.Windows.Forms.NotifyIcon; $n.Icon = [System.Drawing.SystemIcons]::Information; $n.Visible = $true; $n.ShowBalloonTip(5000, $env:LOOPX_NOTIFY_TITLE, $env:LOOPX_NOTIFY_MESSAGE, 'Info'); Start-Sleep 5; $n.Dispose()";

function desktopCommand({ event }: Payload): string[] {
  if (isOn("macos")) return ["osascript", "-l", "JavaScript", "-e", MAC_SCRIPT];
  if (isOn("windows")) return ["powershell", "-NoProfile", "-Command", WINDOWS_SCRIPT];
  // notify-send takes text only as arguments, which every user of the machine can read. So it gets fixed words.
  return ["notify-send", "--app-name=loopx", `loopx: ${TITLES[event]}`, "See: loopx status --all"];
}

async function run(session: Session, command: string | string[], payload: Payload): Promise<string | undefined> {
  const env: Environment = withoutStore(withoutCaller(session.env));
  for (const [key, value] of Object.entries(payload)) env[`LOOPX_NOTIFY_${key.toUpperCase()}`] = value ?? "";
  const input = `${JSON.stringify(payload)}\n`;
  const result = await runProcess(command, { root: session.project.root, env, input, timeoutMs: TIMEOUT_MS });
  if (result.exitCode === 0) return undefined;
  const said = maskAddresses(await mask(plain(result.output).trim().split("\n").at(-1) ?? "", env)).slice(0, 200);
  const how = result.ending === "exited" ? `exit ${result.exitCode}` : result.ending.replace("_", " ");
  return `the command failed (${how})${said && `: ${said}`}`;
}

/** Gives why it failed, with no address in it, or nothing if it was delivered. */
export async function send(session: Session, channel: Channel, notice: Notice): Promise<string | undefined> {
  const payload = await payloadOf(session, notice);
  if (channel.kind === "webhook") return post(channel.url, channel.format, payload);
  return run(session, channel.kind === "command" ? channel.command : desktopCommand(payload), payload);
}
