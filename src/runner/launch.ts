// Starting a worker's program. It writes back with `loopx`, which has to be this loopx even if that is not on its PATH.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, join } from "node:path";
import type { Host } from "../hosts/host.js";
import { HOSTS } from "../hosts/hosts.js";
import { OWN_VARIABLES } from "../hosts/identity.js";
import type { Goal } from "../kernel/model.js";
import type { Session } from "../operations/core/session.js";
import { runConfined, takeWorkersCommits } from "../operations/sandbox/confined.js";
import { type Environment, withoutStore } from "../system/caller.js";
import { isOn } from "../system/platform/platform.js";
import { type ProcessOptions, type ProcessResult, runProcess } from "../system/process.js";
import { RUNNER_VARIABLE } from "../system/sandbox/relay.js";
import { tempIn, withTurnFolder } from "../system/sandbox/turn-folder.js";
import { shellWord } from "../system/text.js";
import { withRelay } from "./relay.js";

/** `host` is the agent host that the program is, if it is one. */
export type Launcher = (
  command: string | readonly string[],
  options: ProcessOptions,
  host?: Host,
) => Promise<ProcessResult>;

/** Writes the `loopx` command into a folder, and gives the environment with that folder first on its PATH. */
function withLoopxIn(folder: string, env: Environment, socket?: string): Environment {
  const argv = [process.execPath, join(__dirname, "launch.cjs")];
  // The command names its runner itself, so it works in an empty environment too.
  const named = socket ? `${RUNNER_VARIABLE}=${shellWord(socket)} ` : "";
  // A host may pass an MCP server little more than PATH, and the server has to act for the same turn.
  const turn = OWN_VARIABLES.flatMap((name) => (env[name] ? `${name}=${shellWord(env[name])}` : []));
  const joined = turn.length > 0 ? `[ "$1" = mcp ] && [ -z "$LOOPX_TURN" ] && export ${turn.join(" ")}\n` : "";
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "loopx"), `#!/bin/sh\n${joined}${named}exec ${argv.map(shellWord).join(" ")} "$@"\n`, {
    mode: 0o755,
  });
  if (isOn("windows")) writeFileSync(join(folder, "loopx.cmd"), `@"${argv.join('" "')}" %*\r\n`);
  return { ...env, PATH: [folder, env.PATH].filter(Boolean).join(delimiter), [RUNNER_VARIABLE]: socket };
}

/** The command is kept out of the project, where an agent that may edit files could make it run anything. */
export const launchOpenly: Launcher = async (command, options) => {
  const folder = mkdtempSync(join(tmpdir(), "loopx-path-"));
  try {
    return await runProcess(command, { ...options, env: withLoopxIn(folder, options.env) });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
};

/** A host's client that was named as a plain command needs its sign-in too. */
function hostOf(command: string | readonly string[]): Host | undefined {
  const [program = ""] = typeof command === "string" ? command.trim().split(" ") : command;
  return Object.values(HOSTS).find((host) => host.program === basename(program));
}

export function launchInSandbox(session: Session, goal: Goal): Launcher {
  return (command, options, host = hostOf(command)) =>
    withTurnFolder((folder) => {
      const socket = join(folder, "runner");
      const line = {
        socket,
        workspace: session.project.workspace,
        temp: tempIn(folder),
        env: options.env,
        before: () => takeWorkersCommits(session),
      };
      const env = withLoopxIn(join(folder, "bin"), withoutStore(options.env), socket);
      return withRelay(line, () => runConfined(session, { goal, host, folder }, command, { ...options, env }));
    });
}
