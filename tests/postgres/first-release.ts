// The first release, built from this repository's history with its own lock file, in a folder that later runs reuse.
import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { npmEnv } from "../support/npm.js";
import { REPO } from "../support/sandbox.js";

const COMMIT = "c1f0eb44d7c4980f58378c8dc84bf82fffc0da16";
const FOLDER = join(tmpdir(), `loopx-test-release-${process.getuid?.()}-${COMMIT.slice(0, 7)}`);
export const FIRST_BIN = join(FOLDER, "bin/loopx.cjs");

/** Why the release cannot be built here, if it cannot. */
export function whyNoFirstRelease(): string | undefined {
  const { status } = spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: REPO, env: npmEnv(tmpdir()) });
  if (status !== 0) return `This clone lacks the first release, ${COMMIT.slice(0, 7)}. Try: git fetch --unshallow`;
}

export async function buildFirstRelease() {
  if (existsSync(FIRST_BIN)) return;
  const draft = mkdtempSync(`${FOLDER}-`);
  const script = `git -C "$0" archive ${COMMIT} | tar -x && npm ci --include=dev --ignore-scripts && npm run build -- --no-types`;
  try {
    await promisify(execFile)("sh", ["-c", script, REPO], { cwd: draft, env: npmEnv(draft) });
    rmSync(join(draft, "node_modules"), { recursive: true });
    if (!existsSync(FIRST_BIN)) renameSync(draft, FOLDER);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
