// This system's sandbox: whether it works, and how a program is started in it.
import { execFile } from "node:child_process";
import { LoopxError } from "../errors.js";
import type { Place } from "../git.js";
import { platform, type SystemName } from "../platform/platform.js";
import { programOutside } from "../programs.js";
import { bubblewrap } from "./bubblewrap.js";
import type { Confiner, Policy } from "./policy.js";
import { seatbelt } from "./seatbelt.js";

const CONFINERS: Partial<Record<SystemName, Confiner>> = { linux: bubblewrap, macos: seatbelt };

export interface Confinement {
  /** The words that go before a program's own. */
  prefix: string[];
  /** Call it before the program starts, and its result after the program has ended. */
  enter(): () => void;
}

/** `reason` is a sentence that says what is missing, and how to get it. */
export function noSandbox(reason: string): LoopxError {
  return new LoopxError("no_sandbox", `There is no sandbox here. ${reason}`, { hint: "loopx doctor --deep" });
}

/** The system's tool and its path, or why there is none. */
function toolFor(place: Place): { confiner: Confiner; path: string } | string {
  const confiner = CONFINERS[platform().name];
  if (!confiner) return "loopx has one on Linux, which includes WSL 2, and on macOS.";
  const path = programOutside(confiner.program, place);
  return path ? { confiner, path } : `"${confiner.program}" is not on the PATH. ${confiner.remedy()}`;
}

/** `place` is the workspace, and `named` is text whose paths the program needs to read. Throws if the tool is missing. */
export function confinement(place: Place, policy: Policy, named: readonly string[] = []): Confinement {
  const tool = toolFor(place);
  if (typeof tool === "string") throw noSandbox(tool);
  const { confiner, path } = tool;
  return {
    prefix: [path, ...confiner.args(policy, place.env, [place.root, ...named])],
    enter: () => confiner.prepare?.(policy) ?? (() => {}),
  };
}

/** Starts a program in the sandbox, since a tool that is installed may still be forbidden. Says why if that fails. */
export async function whyNoSandbox(place: Place): Promise<string | undefined> {
  const tool = toolFor(place);
  if (typeof tool === "string") return tool;
  const { confiner, path } = tool;
  const args = [...confiner.args({ rules: [], isKept: true }, {}, []), "/bin/sh", "-c", ":"];
  const complaint = await new Promise<string | undefined>((resolve) =>
    execFile(path, args, { cwd: "/", env: {}, timeout: 10_000 }, (error, _, stderr) =>
      resolve(error ? stderr.trim() || `exit ${error.code ?? error.signal}` : undefined),
    ),
  );
  return complaint && `"${confiner.program}" cannot start a program (${complaint}). ${confiner.remedy(complaint)}`;
}
