// The binary on a real pseudo-terminal, which script(1) provides.
import { spawn } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished } from "vitest";
import type { CallOptions, Sandbox } from "./sandbox.js";

/** Runs a shell command, typing each answer once its question is on the screen. */
export async function onTerminal(
  box: Sandbox,
  command: string,
  dialogue: [question: string, keys: string][] = [],
  options?: CallOptions,
) {
  const args = process.platform === "linux" ? ["-qec", command, "/dev/null"] : ["-q", "/dev/null", "sh", "-c", command];
  const child = spawn("script", args, { cwd: box.dir, env: { TERM: "xterm", ...box.env(options) } });
  onTestFinished(() => void child.kill());
  let raw = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    raw += text;
  });
  const closed = new Promise<number | null>((resolve, reject) => child.on("close", resolve).on("error", reject));
  let read = 0;
  for (const [question, keys] of dialogue) {
    await expect.poll(() => raw.slice(read)).toContain(question);
    read = raw.length;
    child.stdin.write(keys);
  }
  return { status: await closed, raw, screen: stripVTControlCharacters(raw) };
}
