// The real agent clients, pinned, in a folder outside the checkout that later runs reuse.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { lock } from "proper-lockfile";
import { npmEnv } from "../support/npm.js";

const VERSIONS = { claude: "2.1.358", codex: "0.177.3" };
const PACKAGES = [`@anthropic-ai/claude-code@${VERSIONS.claude}`, `@openai/codex@${VERSIONS.codex}`];
const FOLDER = join(tmpdir(), `loopx-test-clients-${process.getuid?.()}-${VERSIONS.claude}-${VERSIONS.codex}`);

export type Host = keyof typeof VERSIONS;
export const HOSTS = Object.keys(VERSIONS) as Host[];

export function clientPath(host: Host) {
  return join(FOLDER, "node_modules/.bin", host);
}

export async function installClients() {
  const complete = join(FOLDER, "complete");
  mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
  // Test files start side by side, and only one of them should download.
  const release = await lock(FOLDER, { retries: { retries: 1000, minTimeout: 250, maxTimeout: 250 } });
  try {
    if (existsSync(complete)) return;
    const env = npmEnv(FOLDER);
    await promisify(execFile)("npm", ["install", "--prefix", FOLDER, ...PACKAGES], { cwd: FOLDER, env });
    writeFileSync(complete, "");
  } finally {
    await release();
  }
}
