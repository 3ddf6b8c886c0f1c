// Checks that each installed host has all its files. No finding makes doctor fail, and only `deep` loads a parser.
import { layoutOf } from "../../hosts/hosts.js";
import { type Part, UnusableSettings } from "../../hosts/install/part.js";
import { asLoopxError } from "../../system/errors.js";
import type { Session } from "../core/session.js";
import { editToAdd, installedHosts, isChange, isPresent } from "../setup/install/installed.js";
import { isOnPath, NOT_ON_PATH } from "../setup/install/on-path.js";
import { type Finding, finding } from "./finding.js";

async function faultOf(root: string, part: Part, deep: boolean): Promise<string | undefined> {
  try {
    if (!isPresent(root, part)) return `${part.path} lacks loopx's entries.`;
    if (part.kind === "settings" && !deep) return undefined;
    return isChange(await editToAdd(root, part)) ? `${part.path} is out of date.` : undefined;
  } catch (error) {
    const known = asLoopxError(error);
    if (!known) throw error;
    return known instanceof UnusableSettings ? known.fault : known.message;
  }
}

export async function hostFindings({ project: { workspace }, env }: Session, deep: boolean): Promise<Finding[]> {
  const found: Finding[] = [];
  for (const host of await installedHosts(workspace)) {
    const { parts } = await layoutOf(host);
    const faults = await Promise.all(parts.map((part) => faultOf(workspace, part, deep)));
    const message = faults.filter(Boolean).join(" ");
    found.push(message ? finding(host, "warn", message, `loopx install ${host}`) : finding(host, "ok", "Installed."));
  }
  if (found.length > 0 && !isOnPath(env)) found.push(finding("path", "warn", NOT_ON_PATH));
  return found;
}
