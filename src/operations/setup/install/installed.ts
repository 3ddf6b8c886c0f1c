// What is installed in a workspace. The files themselves say so, since they may have come with a clone.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type HostName, INSTALLABLE_HOSTS, layoutOf } from "../../../hosts/hosts.js";
import type { Part } from "../../../hosts/install/part.js";
import { unlessMissing } from "../../../system/errors.js";
import type { Session } from "../../core/session.js";
import { applyEdits, type Edit, readText } from "./files.js";

export function isPresent(root: string, { path, signs }: Part): boolean {
  const text = unlessMissing(() => readFileSync(join(root, path), "utf8"));
  return signs.every((sign) => text?.includes(sign));
}

export async function installedHosts(root: string): Promise<HostName[]> {
  const installed: HostName[] = [];
  for (const host of INSTALLABLE_HOSTS) if (isPresent(root, (await layoutOf(host)).parts[0])) installed.push(host);
  return installed;
}

export async function editToAdd(root: string, part: Part): Promise<Edit> {
  const before = readText(root, part.path);
  return { path: part.path, before, after: await part.add(before) };
}

export const isChange = ({ before, after }: Edit): boolean => before !== after;

/** Brings each installed host's instructions up to date, and gives their files. Settings are left alone. */
export async function refreshViews({ project: { workspace }, dryRun }: Session): Promise<string[]> {
  const layouts = await Promise.all((await installedHosts(workspace)).map(layoutOf));
  const views = layouts
    .flatMap(({ parts }) => parts)
    .filter((part) => part.kind === "view" && isPresent(workspace, part));
  const edits = await Promise.all(views.map((part) => editToAdd(workspace, part)));
  if (!dryRun) await applyEdits(workspace, edits.filter(isChange));
  return views.map(({ path }) => join(workspace, path));
}
