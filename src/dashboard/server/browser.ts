// Every user of a machine can read a process's arguments, so the browser is given a private file that
// leads to the address, and never the address with its secret.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** Long enough for a browser's cold start. */
const KEEP_MS = 120_000;

export async function openBrowser(url: string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "loopx-dashboard-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  setTimeout(remove, KEEP_MS).unref();
  const file = join(folder, "open.html");
  const page = `<!doctype html><title>loopx</title><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">Open the dashboard</a>\n`;
  writeFileSync(file, page, { mode: 0o600 });
  const { default: open } = await import("open");
  await open(pathToFileURL(file).href);
}
