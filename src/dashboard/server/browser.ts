// Every user of a machine can read a process's arguments, so the browser is given a private file that
// leads to the address, and never the address with its secret.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Environment } from "../../system/caller.js";
import { userFolder } from "../../system/user-state.js";

/** Long enough for a browser's cold start. */
const KEEP_MS = 120_000;

export async function openBrowser(url: string, env: Environment): Promise<void> {
  // No sandbox can read the user's state folder.
  const parent = userFolder("dashboard", env) ?? tmpdir();
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(parent, "loopx-dashboard-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  setTimeout(remove, KEEP_MS).unref();
  const file = join(folder, "open.html");
  const page = `<!doctype html><title>loopx</title><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">Open the dashboard</a>\n`;
  writeFileSync(file, page, { mode: 0o600 });
  const { default: open } = await import("open");
  await open(pathToFileURL(file).href);
}
