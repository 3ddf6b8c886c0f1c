// A project's targets, in the user's own state folder: a file for each, a ledger of what it was sent,
// and how its last attempt went.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../system/errors.js";
import { replaceFile } from "../../system/replace-file.js";
import type { Notice, NoticeEvent } from "./notices.js";

export const FORMATS = ["json", "slack", "discord", "ntfy"] as const;
export type Format = (typeof FORMATS)[number];

export type Channel =
  { kind: "command"; command: string } | { kind: "webhook"; url: string; format: Format } | { kind: "desktop" };

export interface Target {
  id: string;
  channel: Channel;
  on: NoticeEvent[];
  addedAt: number;
  /** The keys of the notices that applied when the target was added. */
  known: string[];
}

export interface Ledger {
  /** Each key that was sent, and the time until which it is remembered even if it no longer holds. */
  sent: Record<string, number>;
  failures?: number;
  /** Nothing is tried before this: an attempt is under way, or has just been made. */
  notBefore?: number;
  savedAt?: number;
}

/**
 * The last attempt has a file of its own, so that a test can be recorded while a delivery holds the lock on the ledger.
 */
interface Outcome {
  sentAt?: number;
  error?: string;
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

/** Returns undefined if the target's file is damaged. */
export function readTarget(folder: string, id: string): Target | undefined {
  const target = readJson<Target>(join(folder, `${id}.json`));
  return target?.channel?.kind && Array.isArray(target.on) && Array.isArray(target.known) ? target : undefined;
}

export function readTargets(folder: string): Target[] {
  return targetIds(folder).flatMap((id) => readTarget(folder, id) ?? []);
}

/**
 * The ledger's file name includes the time at which the target was added, so that a late delivery cannot write to a
 * newer target with the same id.
 */
function pathOf(folder: string, { id, addedAt }: Target, part: "sent" | "last"): string {
  return join(folder, `${id}.${addedAt}.${part}`);
}

export function readLedger(folder: string, target: Target): Ledger {
  const ledger = readJson<Ledger>(pathOf(folder, target, "sent"));
  // Waits that were noted by a clock that has since been set back are over.
  const { savedAt = 0, sent } = ledger ?? {};
  if (sent && savedAt > Date.now()) return { sent: Object.fromEntries(Object.keys(sent).map((key) => [key, 0])) };
  // The copy is an object that keeps its keys, whatever the file held.
  return { ...ledger, sent: { ...(ledger?.sent ?? Object.fromEntries(target.known.map((key) => [key, 0]))) } };
}

export function writeLedger(folder: string, target: Target, ledger: Ledger): Promise<void> {
  return replaceFile(pathOf(folder, target, "sent"), JSON.stringify({ ...ledger, savedAt: Date.now() }), {
    mode: 0o600,
  });
}

export function readOutcome(folder: string, target: Target): Outcome {
  return readJson<Outcome>(pathOf(folder, target, "last")) ?? {};
}

export function recordOutcome(folder: string, target: Target, error: string | undefined): Promise<void> {
  const outcome: Outcome = error === undefined ? { sentAt: Date.now() } : { ...readOutcome(folder, target), error };
  return replaceFile(pathOf(folder, target, "last"), JSON.stringify(outcome), { mode: 0o600 });
}

/** The notice in the form that this target subscribes to, if it subscribes to it. A stall also counts as a question. */
function asSubscribed({ on }: Target, notice: Notice): Notice[] {
  if (on.some((event) => event === notice.event)) return [notice];
  return notice.event === "stalled" && on.includes("question") ? [{ ...notice, event: "question" }] : [];
}

/**
 * The notices that the target has not been sent, and the keys of sent notices that no longer apply. Those keys are
 * forgotten, so that a notice is sent again if it returns.
 */
export function owed(target: Target, { sent }: Ledger, notices: Notice[]): { unsent: Notice[]; over: string[] } {
  const keys = new Set(notices.map(({ key }) => key));
  return {
    unsent: notices.filter(({ key }) => sent[key] === undefined).flatMap((notice) => asSubscribed(target, notice)),
    over: Object.keys(sent).filter((key) => !keys.has(key) && (sent[key] as number) <= Date.now()),
  };
}

export function isDue(target: Target, ledger: Ledger, notices: Notice[]): boolean {
  const { unsent, over } = owed(target, ledger, notices);
  return over.length > 0 || (unsent.length > 0 && (ledger.notBefore ?? 0) <= Date.now());
}
