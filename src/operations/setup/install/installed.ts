// What is installed in a workspace. The files themselves say so, since they may have come with a clone.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HOST_NAMES, type HostName } from "../../../hosts/host.js";
import { layoutOf } from "../../../hosts/install/layout.js";
import type { Part } from "../../../hosts/install/part.js";
import { unlessMissing } from "../../../system/errors.js";
import type { Session } from "../../core/session.js";
import { applyEdits, type Edit, readText } from "./files.js";

export function isPresent(root: string, { path, signs }: Part): boolean {
  const text = unlessMissing(() => readFileSync(join(root, path), "utf8"));
  return signs.every((sign) => text?.includes(sign));
}

export function installedHosts(root: string): HostName[] {
  return HOST_NAMES.filter((host) => isPresent(root, layoutOf(host).parts[0]));
}

export async function editToAdd(root: string, part: Part): Promise<Edit> {
  const before = readText(root, part.path);
  return { path: part.path, before, after: await part.add(before) };
}

export const isChange = ({ before, after }: Edit): boolean => before !== after;

/** Brings each installed host's instructions up to date, and gives their files. Settings are left alone. */
export async function refreshViews({ project: { workspace }, dryRun }: Session): Promise<string[]> {
  const views = installedHosts(workspace)
    .flatMap((host) => layoutOf(host).parts)
    .filter((part) => part.kind === "view" && isPresent(workspace, part));
  const edits = await Promise.all(views.map((part) => editToAdd(workspace, part)));
  if (!dryRun) await applyEdits(workspace, edits.filter(isChange));
  return views.map(({ path }) => join(workspace, path));
}
