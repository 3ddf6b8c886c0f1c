// A project's targets, in the user's own state folder: a file for each, and a ledger of what it was sent.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/errors.js";
import type { Notice, NoticeEvent } from "./notices.js";

export const FORMATS = ["json", "slack", "ntfy"] as const;
export type Format = (typeof FORMATS)[number];

export type Channel =
  { kind: "command"; command: string } | { kind: "webhook"; url: string; format: Format } | { kind: "desktop" };

export interface Target {
  id: string;
  channel: Channel;
  on: NoticeEvent[];
  addedAt: number;
  /** What was so already when it was added. */
  known: string[];
}

export interface Ledger {
  /** Each key that was sent, and the time until which it is remembered even if it no longer holds. */
  sent: Record<string, number>;
  sentAt?: number;
  failures?: number;
  error?: string;
  /** Nothing is tried before this: an attempt is under way, or one failed. */
  notBefore?: number;
}

function readJson<T>(path: string): T | undefined {
  const text = unlessMissing(() => readFileSync(path, "utf8"));
  try {
    return JSON.parse(text ?? "");
  } catch {
    // The parser's message would quote the address.
    return undefined;
  }
}

export function targetIds(folder: string): string[] {
  return (unlessMissing(() => readdirSync(folder)) ?? [])
    .flatMap((name) => /^(n\d+)\.json$/.exec(name)?.[1] ?? [])
    .sort((a, b) => Number(a.slice(1)) - Number(b.slice(1)));
}

/** Nothing if its file is damaged. */
export function readTarget(folder: string, id: string): Target | undefined {
  const target = readJson<Target>(join(folder, `${id}.json`));
  return target?.channel?.kind && Array.isArray(target.on) && Array.isArray(target.known) ? target : undefined;
}

export function readTargets(folder: string): Target[] {
  return targetIds(folder).flatMap((id) => readTarget(folder, id) ?? []);
}

/** The time in its name keeps a late delivery from writing to a newer target of the same id. */
export function ledgerPath(folder: string, { id, addedAt }: Target): string {
  return join(folder, `${id}.${addedAt}.sent`);
}

export function readLedger(folder: string, target: Target): Ledger {
  const ledger = readJson<Ledger>(ledgerPath(folder, target));
  return ledger?.sent ? ledger : { sent: Object.fromEntries(target.known.map((key) => [key, 0])) };
}

/** What is left to send, and the keys to forget so that they are news if they come back. */
export function owed(target: Target, { sent }: Ledger, notices: Notice[]): { unsent: Notice[]; over: string[] } {
  const keys = new Set(notices.map(({ key }) => key));
  return {
    unsent: notices.filter(({ key, event }) => sent[key] === undefined && target.on.some((on) => on === event)),
    over: Object.keys(sent).filter((key) => !keys.has(key) && (sent[key] as number) <= Date.now()),
  };
}

export function isDue(target: Target, ledger: Ledger, notices: Notice[]): boolean {
  const { unsent, over } = owed(target, ledger, notices);
  return over.length > 0 || (unsent.length > 0 && (ledger.notBefore ?? 0) <= Date.now());
}
