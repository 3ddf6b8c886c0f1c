import { existsSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { type HostName, INSTALLABLE_HOSTS, layoutOf } from "../../../hosts/hosts.js";
import type { Part, Text } from "../../../hosts/install/part.js";
import { bestEffort, usageError } from "../../../system/errors.js";
import { type Session, warn } from "../../core/session.js";
import { connect } from "../../project/connect.js";
import { applyEdits, diffOf, type Edit, readText } from "./files.js";
import { editToAdd, installedHosts, isChange } from "./installed.js";
import { isOnPath, NOT_ON_PATH } from "./on-path.js";
import { type Receipt, readReceipt, writeReceipt } from "./receipt.js";

interface InstallInput {
  host?: string;
}

export interface Installation {
  hosts: HostName[];
  files: { path: string; action: "created" | "updated" | "removed" }[];
  /** The changes as a unified diff, under a dry run. */
  diff: string | null;
  steps: string[];
}

function hostNamed(name: string | undefined): HostName {
  const host = INSTALLABLE_HOSTS.find((known) => known === name);
  if (!host) throw usageError(`Name a host: ${INSTALLABLE_HOSTS.join(", ")}.`);
  return host;
}

/** Every folder above these files, the deepest first. */
function foldersOf(parts: Part[]): string[] {
  const above = ({ path }: Part): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  return [...new Set(parts.flatMap(above))].sort((a, b) => b.length - a.length);
}

async function resultOf(session: Session, hosts: HostName[], edits: Edit[], steps: string[]): Promise<Installation> {
  const files: Installation["files"] = edits.map(({ path, before, after }) => ({
    path,
    action: before === undefined ? "created" : after === undefined ? "removed" : "updated",
  }));
  return { hosts, files, diff: session.dryRun ? await diffOf(edits) : null, steps };
}

/** The file without our part. If nobody has edited it since the install, that is the original itself. */
async function without(part: Part, text: Text, original: Text): Promise<Text> {
  if (text === undefined) return undefined;
  return text === (await part.add(original)) ? original : part.remove(text, original);
}

async function receiptFor(session: Session, host: HostName): Promise<Receipt> {
  const root = session.project.workspace;
  const { parts } = await layoutOf(host);
  const earlier = readReceipt(session, host);
  const isRepeat = earlier !== undefined || (await installedHosts(root)).includes(host);
  const originals: Receipt["originals"] = {};
  for (const part of parts) {
    const text = readText(root, part.path);
    const original = isRepeat ? await without(part, text, earlier?.originals[part.path]) : text;
    if (original !== undefined) originals[part.path] = original;
  }
  const folders = isRepeat ? (earlier?.folders ?? []) : foldersOf(parts).filter((dir) => existsSync(join(root, dir)));
  return { originals, folders };
}

export async function installHost(session: Session, input: InstallInput = {}): Promise<Installation> {
  const host = hostNamed(input.host);
  const root = session.project.workspace;
  const { parts, steps } = await layoutOf(host);
  const edits = (await Promise.all(parts.map((part) => editToAdd(root, part)))).filter(isChange);
  if (!session.dryRun) {
    const receipt = await receiptFor(session, host);
    await connect(session);
    // The receipt comes first, so that an install that was killed halfway can still be undone.
    await writeReceipt(session, host, receipt);
    await applyEdits(root, edits);
  }
  if (!isOnPath(session.env)) warn(session, NOT_ON_PATH);
  return resultOf(session, [host], edits, session.dryRun ? [] : steps);
}

/** With no host, it removes every one that is installed. The project's state stays. */
export async function uninstallHost(session: Session, input: InstallInput = {}): Promise<Installation> {
  const root = session.project.workspace;
  const present = await installedHosts(root);
  const chosen = (input.host === undefined ? INSTALLABLE_HOSTS : [hostNamed(input.host)])
    .map((host) => ({ host, receipt: readReceipt(session, host) }))
    .filter(({ host, receipt }) => receipt || present.includes(host));
  const plans = await Promise.all(chosen.map(async (plan) => ({ ...plan, parts: (await layoutOf(plan.host)).parts })));
  const edits: Edit[] = [];
  for (const { receipt, parts } of plans) {
    for (const part of parts) {
      const before = readText(root, part.path);
      edits.push({ path: part.path, before, after: await without(part, before, receipt?.originals[part.path]) });
    }
  }
  if (!session.dryRun) {
    await applyEdits(root, edits.filter(isChange));
    for (const { host, receipt, parts } of plans) {
      // A folder that holds anything else refuses, and stays.
      for (const dir of foldersOf(parts))
        if (!receipt?.folders.includes(dir)) await bestEffort(() => rmdirSync(join(root, dir)));
      await writeReceipt(session, host, undefined);
    }
  }
  const hosts = plans.map(({ host }) => host);
  return resultOf(session, hosts, edits.filter(isChange), []);
}
