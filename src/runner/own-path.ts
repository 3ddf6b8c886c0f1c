// A worker writes back with `loopx`, which has to be this loopx even if it was never installed on PATH.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { Environment } from "../system/caller.js";
import { shellWord } from "../system/text.js";

/** The launcher is kept out of the project, where an agent that may edit files could make it run anything. */
export async function withLoopxOnPath<T>(env: Environment, use: (env: Environment) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "loopx-path-"));
  try {
    const argv = [process.execPath, join(__dirname, "launch.cjs")];
    writeFileSync(join(folder, "loopx"), `#!/bin/sh\nexec ${argv.map(shellWord).join(" ")} "$@"\n`, { mode: 0o755 });
    if (process.platform === "win32") writeFileSync(join(folder, "loopx.cmd"), `@"${argv.join('" "')}" %*\r\n`);
    const name =
      Object.keys(env).find((key) => (process.platform === "win32" ? key.toUpperCase() : key) === "PATH") ?? "PATH";
    return await use({ ...env, [name]: [folder, env[name]].filter(Boolean).join(delimiter) });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
