import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { EvidenceFile } from "../../kernel/model.js";
import { Refusal } from "../../kernel/refusal.js";
import { digestFile } from "../../system/digest.js";
import { unlessMissing } from "../../system/errors.js";
import { portablePath } from "../../system/project.js";
import type { Session } from "../core/session.js";
import { errorFor } from "../core/transact.js";
import { callersFile } from "../sandbox/callers-files.js";

/** A pointer to a file: where it is, its size and its hash. Its content is never kept. */
export function pointTo(session: Session, path: string): EvidenceFile {
  const file = callersFile(session, path);
  const stats = unlessMissing(() => statSync(file));
  if (!stats?.isFile()) {
    const problem = stats ? "is not a file" : "does not exist";
    throw errorFor(
      new Refusal(
        "evidence_missing",
        `The evidence "${path}" ${problem}. The turn is still open; write it back with a file that is there.`,
      ),
    );
  }
  return {
    path: portablePath(session.project.workspace, resolve(session.cwd, path)),
    size: stats.size,
    sha256: digestFile(file),
  };
}
