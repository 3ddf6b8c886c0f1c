// Risks to the state from its surroundings, such as the file system. No finding makes doctor fail.
import { realpathSync, statfsSync } from "node:fs";
import { CLOCK_SLACK_MS } from "../../kernel/limits.js";
import { roughly } from "../../kernel/words.js";
import { compareCopy, isBehind, recoveryFolder } from "../../store/file/recovery.js";
import { isOn } from "../../system/platform/platform.js";
import { remoteOf, type Session, storeOf } from "../core/session.js";
import { type Finding, finding } from "./finding.js";

/** File systems, by the type number that Linux's statfs reports. */
const NETWORK_FILE_SYSTEMS = new Map([
  [0x6969, "NFS"],
  [0x517b, "SMB"],
  [0xfe534d42, "SMB"],
  [0xff534d42, "SMB"],
  [0x01021997, "9P"],
  [0x5346414f, "AFS"],
  [0x6b414653, "AFS"],
  [0x00c36400, "Ceph"],
  [0x65735546, "FUSE"],
]);

const SYNCED_FOLDER =
  /[\\/](Dropbox(?: \([^\\/]+\))?|OneDrive(?: - [^\\/]+)?|Google Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage|Nextcloud|ownCloud|Box Sync|Syncthing)[\\/]/;

/** Why appends to a file in this folder may not be atomic. */
export function folderRisk(path: string, linuxType: number | undefined): string | undefined {
  const network = path.startsWith("\\\\") ? "SMB" : NETWORK_FILE_SYSTEMS.get((linuxType ?? 0) >>> 0);
  if (network) return `on a network or mounted file system (${network})`;
  const synced = SYNCED_FOLDER.exec(path)?.[1];
  return synced && `in a synced folder (${synced})`;
}

export async function surroundingFindings(session: Session, now: number): Promise<Finding[]> {
  const { root, stateDir } = session.project;
  const found: Finding[] = [];
  const inFiles = remoteOf(session) === undefined;
  if (!inFiles && (await import("../../store/file/moved.js")).hasOpenJournal(stateDir)) {
    const message = `${stateDir} holds state of its own, which is not used while a database is selected.`;
    found.push(finding("hidden", "warn", message, "loopx store move --help"));
  }
  const risk = inFiles && folderRisk(realpathSync(stateDir), isOn("linux") ? statfsSync(stateDir).type : undefined);
  if (risk) {
    const message = `${stateDir} is ${risk}, where writes from two machines can damage it. Keep the project on a local disk.`;
    found.push(finding("folder", "warn", message));
  }
  for await (const { at, events } of (await storeOf(session)).history("newest_first")) {
    const by =
      at - now > CLOCK_SLACK_MS
        ? `by ${roughly(at - now)}`
        : events.find(({ type }) => type === "clock_set_back")?.text;
    if (by)
      found.push(
        finding(
          "clock",
          "warn",
          `The clock was set back ${by}. Check the system's time, and any deadline or --not-before that was given while it was wrong.`,
        ),
      );
    break;
  }
  const copy = recoveryFolder(root, session.env);
  if (inFiles && copy && compareCopy(stateDir, copy) === "apart") {
    const message = `The recovery copy in ${copy} does not match the journal, and no longer follows it.`;
    found.push(finding("recovery", "warn", message, "loopx doctor --fix"));
  } else if (inFiles && copy && isBehind(stateDir, copy)) {
    const message = `The recovery copy in ${copy} lacks the latest commits. The next change brings it up to date, if its disk has room and you may write there.`;
    found.push(finding("recovery", "warn", message));
  }
  return found;
}
