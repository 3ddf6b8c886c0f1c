// The real agent clients, pinned, in a folder outside the checkout that later runs reuse.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { lock } from "proper-lockfile";
import { npmEnv } from "../support/npm.js";

const OWN = { claude: "@anthropic-ai/claude-code@2.1.358", codex: "@openai/codex@0.177.3" };
const ACP = { gemini: "@google/gemini-cli@0.72.0", opencode: "opencode-ai@1.19.5", copilot: "@github/copilot@1.0.102" };

export type Host = keyof typeof OWN;
export type AcpHost = keyof typeof ACP;
export const HOSTS = Object.keys(OWN) as Host[];
export const ACP_HOSTS = Object.keys(ACP) as AcpHost[];

/** Each of the two sets is installed as one. */
function setOf(host: Host | AcpHost) {
  const packages = Object.values(host in OWN ? OWN : ACP);
  const versions = packages.map((name) => name.split("@").at(-1));
  return { packages, folder: join(tmpdir(), ["loopx-test-clients", process.getuid?.(), ...versions].join("-")) };
}

export function clientPath(host: Host | AcpHost) {
  return join(setOf(host).folder, "node_modules/.bin", host);
}

export async function installClients(host: Host | AcpHost = "claude") {
  const { packages, folder } = setOf(host);
  const complete = join(folder, "complete");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Test files start side by side, and only one of them should download.
  const release = await lock(folder, { retries: { retries: 1000, minTimeout: 250, maxTimeout: 250 } });
  try {
    if (existsSync(complete)) return;
    const env = npmEnv(folder);
    await promisify(execFile)("npm", ["install", "--prefix", folder, ...packages], { cwd: folder, env });
    writeFileSync(complete, "");
  } finally {
    await release();
  }
}
