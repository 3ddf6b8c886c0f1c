// Runs a real tool on a throwaway project, for the scripts that capture fixtures.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";

const ROOT = resolve(import.meta.dirname, "..");
const ENV = {
  PATH: [join(ROOT, "node_modules/.bin"), process.env.PATH].join(delimiter),
  HOME: homedir(),
  LANG: "C.UTF-8",
  NO_COLOR: "1",
};

export function runSample(
  command: string,
  files: Record<string, string>,
): { status: number | null; output: string; folder: string } {
  const folder = mkdtempSync(join(tmpdir(), "sample-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const ran = spawnSync(`exec 2>&1; ${command}`, { cwd: folder, env: ENV, shell: true, encoding: "utf8" });
  rmSync(folder, { recursive: true });
  if (ran.status === 127) throw new Error(`"${command}" did not run:\n${ran.stdout}`);
  // Stack traces say where the tools are installed, which is nobody else's business.
  const output = stripVTControlCharacters(ran.stdout)
    .replace(
      /(?:\.\.)?\/[\w./-]*?\/(node_modules|dist-packages|site-packages|python3[\d.]*|src(?=\/(?:testing|runtime|time|os)\/))\//g,
      "/tmp/lib/$1/",
    )
    .replaceAll(homedir(), "/tmp/home");
  return { status: ran.status, output, folder };
}

export function saveFixture(path: string, content: string): void {
  const file = join(ROOT, "fixtures", path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}
