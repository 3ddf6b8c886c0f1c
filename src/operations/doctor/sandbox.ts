import { whyNoSandbox } from "../../system/sandbox/sandbox.js";
import type { Session } from "../core/session.js";
import { type Finding, finding } from "./finding.js";

/** It starts a program in the sandbox, since an installed one may still be forbidden. */
export async function sandboxFinding({ project, env }: Session): Promise<Finding> {
  const reason = await whyNoSandbox({ root: project.workspace, env });
  return reason
    ? finding("sandbox", "warn", `There is none, so "loopx go" gives its worker your rights. ${reason}`)
    : finding("sandbox", "ok", "It works.");
}
