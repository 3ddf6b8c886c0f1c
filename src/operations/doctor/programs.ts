// The programs that loopx depends on. Each is started, since one that is installed may still be too old or forbidden.
import { tooOldForWorktrees } from "../../system/git.js";
import { whyNoSandbox } from "../../system/sandbox/sandbox.js";
import { placeOf, type Session } from "../core/session.js";
import { type Finding, finding } from "./finding.js";

export async function programFindings(session: Session): Promise<Finding[]> {
  const place = placeOf(session);
  const tooOld = tooOldForWorktrees(place);
  const unconfined = await whyNoSandbox(place);
  const sandbox = unconfined
    ? finding("sandbox", "warn", `There is none, so "loopx go" gives its worker your rights. ${unconfined}`)
    : finding("sandbox", "ok", "It works.");
  return tooOld ? [finding("git", "warn", tooOld), sandbox] : [sandbox];
}
