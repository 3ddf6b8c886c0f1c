// What a workspace held before an install, so that uninstall can tell the user's content from ours.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { sha256 } from "../../../system/digest.js";
import { unlessMissing } from "../../../system/errors.js";
import { type Session, warn } from "../../core/session.js";
import { writeText } from "./files.js";

export interface Receipt {
  /** The text of each file that was there. */
  originals: Record<string, string>;
  /** The folders that were there. */
  folders: string[];
}

function fileOf({ project, actor }: Session, host: string): string {
  return join(project.stateDir, "installed", `${host}-${sha256(actor.workspace).slice(0, 12)}.json`);
}

export function readReceipt(session: Session, host: string): Receipt | undefined {
  const file = fileOf(session, host);
  const text = unlessMissing(() => readFileSync(file, "utf8"));
  if (text === undefined) return undefined;
  try {
    const schema = z.object({ originals: z.record(z.string(), z.string()), folders: z.array(z.string()) });
    return schema.parse(JSON.parse(text));
  } catch {
    warn(session, `${file} is damaged, so loopx's entries are told from yours by their content alone.`);
    return undefined;
  }
}

/** Settings may hold keys, so only their owner can read the copy. */
export function writeReceipt(session: Session, host: string, receipt: Receipt | undefined): Promise<void> {
  return writeText(fileOf(session, host), receipt && JSON.stringify(receipt), 0o600);
}
