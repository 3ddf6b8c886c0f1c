// Adding, listing, removing and trying out a project's notification targets.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { personOnly } from "../../kernel/refusal.js";
import { LoopxError, refused, usageError } from "../../system/errors.js";
import { mask } from "../../system/secrets.js";
import { requireUserPath } from "../../system/user-state.js";
import { flag, type InputOf, list, object, oneOf, optional, type ParsedOf, parse, text } from "../core/input.js";
import { type Session, storeOf } from "../core/session.js";
import { accepted, lookAt } from "../core/transact.js";
import { rememberProject } from "../project/projects.js";
import { iso } from "../views/time.js";
import { maskAddresses, send } from "./channels.js";
import { EVENTS, type Notice, type NoticeEvent, noticesOn } from "./notices.js";
import {
  type Channel,
  FORMATS,
  type Format,
  readOutcome,
  readTarget,
  readTargets,
  recordOutcome,
  type Target,
  targetIds,
} from "./targets.js";

export interface TargetView {
  id: string;
  /** Null when the target's file is damaged. */
  kind: Channel["kind"] | null;
  format: Format | null;
  /** The command or the address, masked. */
  to: string | null;
  on: NoticeEvent[];
  last_sent_at: string | null;
  last_error: string | null;
}

async function folderOf(session: Session): Promise<string> {
  await storeOf(session);
  return requireUserPath("notify", { root: session.project.root, env: session.env });
}

const DAMAGED = "its file is damaged; remove it and add it again";

async function viewOf(session: Session, folder: string, id: string, target?: Target): Promise<TargetView> {
  if (!target) return { id, kind: null, format: null, to: null, on: [], last_sent_at: null, last_error: DAMAGED };
  const { channel, on } = target;
  const { sentAt, error } = readOutcome(folder, target);
  const to = channel.kind === "webhook" ? new URL(channel.url).origin : channel.kind === "command" && channel.command;
  return {
    id,
    kind: channel.kind,
    format: channel.kind === "webhook" ? channel.format : null,
    to: to ? await mask(maskAddresses(to), session.env) : null,
    on,
    last_sent_at: iso(sentAt),
    last_error: error ?? null,
  };
}

const addInput = () =>
  object({
    command: optional(text()),
    webhook: optional(text()),
    as: optional(oneOf(FORMATS)),
    desktop: flag(),
    on: optional(list(oneOf(EVENTS))),
  });

const FORMAT_OF_HOST = new Map<string, Format>([
  ["hooks.slack.com", "slack"],
  ["discord.com", "discord"],
  ["discordapp.com", "discord"],
  ["ntfy.sh", "ntfy"],
]);

function channelOf({ command, webhook, as: format, desktop }: ParsedOf<typeof addInput>): Channel {
  if ([command, webhook, desktop].filter(Boolean).length !== 1)
    throw usageError("Give exactly one of --command, --webhook and --desktop.");
  if (webhook === undefined) {
    if (format) throw usageError("--as goes with --webhook.");
    return command === undefined ? { kind: "desktop" } : { kind: "command", command };
  }
  if (!/^https?:\/\/\S+$/i.test(webhook) || !URL.canParse(webhook))
    throw usageError("--webhook needs an address that starts with https:// or http://.");
  return { kind: "webhook", url: webhook, format: format ?? FORMAT_OF_HOST.get(new URL(webhook).hostname) ?? "json" };
}

export async function addTarget(session: Session, input: InputOf<typeof addInput>): Promise<{ target: TargetView }> {
  const given = parse(addInput(), input);
  const channel = channelOf(given);
  accepted(personOnly(session.actor, "add a notification target"));
  const folder = await folderOf(session);
  const on = EVENTS.filter((event) => given.on?.includes(event) ?? true);
  const known = noticesOn(session, await lookAt(session)).map(({ key }) => key);
  const same = readTargets(folder).find((other) => isDeepStrictEqual([other.channel, other.on], [channel, on]));
  const id = `n${Number(targetIds(folder).at(-1)?.slice(1) ?? 0) + 1}`;
  const target = same ?? { id, channel, on, addedAt: Date.now(), known };
  if (!same && !session.dryRun) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, `${id}.json`), JSON.stringify(target), { mode: 0o600, flag: "wx", flush: true });
    await rememberProject(session.project.root, session.env);
  }
  return { target: await viewOf(session, folder, target.id, target) };
}

export async function listTargets(session: Session): Promise<{ targets: TargetView[] }> {
  const folder = await folderOf(session);
  const views = targetIds(folder).map((id) => viewOf(session, folder, id, readTarget(folder, id)));
  return { targets: await Promise.all(views) };
}

const idInput = () => object({ targetId: optional(text()) });
type IdInput = InputOf<typeof idInput>;

function existing(folder: string, id: string): string {
  if (targetIds(folder).includes(id)) return id;
  throw refused("unknown_id", `There is no target "${maskAddresses(id)}".`, "loopx notify list");
}

export async function removeTarget(session: Session, input: IdInput): Promise<{ target: TargetView }> {
  const { targetId } = parse(idInput(), input);
  if (targetId === undefined) throw usageError("The target's id is required.", "loopx notify list");
  accepted(personOnly(session.actor, "remove a notification target"));
  const folder = await folderOf(session);
  const id = existing(folder, targetId);
  const target = await viewOf(session, folder, id, readTarget(folder, id));
  if (session.dryRun) return { target };
  const own = readdirSync(folder).filter((name) => name.startsWith(`${id}.`));
  // The folder is removed with its last target, since writers take the folder as the sign that a target exists.
  for (const name of targetIds(folder).length === 1 ? [""] : own)
    rmSync(join(folder, name), { recursive: true, force: true });
  return { target };
}

interface Trial {
  id: string;
  delivered: boolean;
  error: string | null;
}

const TEST: Notice = { key: "test", event: "test", reason: "test", message: "Notifications reach you here." };

/** Sends a test message now, to one target or to all, and fails if any did not take it. */
export async function testTargets(session: Session, input: IdInput): Promise<{ results: Trial[] }> {
  const { targetId } = parse(idInput(), input);
  const folder = await folderOf(session);
  const ids = targetId === undefined ? targetIds(folder) : [existing(folder, targetId)];
  if (ids.length === 0) throw usageError("This project has no notification target.", "loopx notify add --help");
  const trial = async (id: string): Promise<Trial> => {
    if (session.dryRun) return { id, delivered: false, error: null };
    const target = readTarget(folder, id);
    const error = target ? await send(session, target.channel, TEST) : DAMAGED;
    // A process in a sandbox may be able to send a message, but not to record that it did.
    if (target) await recordOutcome(folder, target, error).catch(() => {});
    return { id, delivered: error === undefined, error: error ?? null };
  };
  const results = await Promise.all(ids.map(trial));
  const failed = results.flatMap(({ id, error }) => (error === null ? [] : `${id}: ${error}`));
  if (failed.length > 0) throw new LoopxError("notify_failed", failed.join("; "), { details: { results } });
  return { results };
}
