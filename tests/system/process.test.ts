import { expect, test } from "vitest";
import { couldNotStart, type ProcessOptions, runProcess } from "../../src/system/process.js";
import { Sandbox } from "../support/sandbox.js";

function run(command: string | string[], options: Partial<ProcessOptions> = {}) {
  const box = new Sandbox({ git: false });
  return runProcess(command, { root: box.dir, env: box.env(), timeoutMs: 60_000, ...options });
}

test("gives the exit code and both streams in order", async () => {
  const result = await run("cat; echo two >&2; echo three; exit 7", { input: "öne\n" });
  expect(result).toMatchObject({ ending: "exited", exitCode: 7, output: "öne\ntwo\nthree\n" });
});

test("arguments never meet a shell", async () => {
  expect((await run(["printf", "%s", "$HOME; `x` *"])).output).toBe("$HOME; `x` *");
});

test("keeps the end of long output", async () => {
  const { output } = await run("yes | head -c 5000000; echo end");
  expect([output.length, output.slice(-6)]).toEqual([1024 * 1024, "y\nend\n"]);
});

test.each([[["no-such-program"]], ["no-such-program"], [["./README.md"]], [["README.md/below"]], [["echo", "a\0b"]]])(
  "%j could not start",
  async (command) => {
    expect(couldNotStart(await run(command))).toBe(true);
  },
);

test("tells a timeout, a signal and an earlier abort apart", async () => {
  expect((await run("sleep 50", { timeoutMs: 50 })).ending).toBe("timed_out");
  expect((await run("kill -9 $$")).ending).toBe("killed");
  expect(await run("echo ran", { signal: AbortSignal.abort() })).toMatchObject({ ending: "aborted", output: "" });
});

test.each([
  ["a grandchild", "sh -c 'sh beat.sh & wait' & wait"],
  ["an orphan", "(sh beat.sh &); sleep 50"],
  ["a child that ignores SIGTERM", `sh -c 'trap "" TERM; . ./beat.sh' & wait`],
  [
    "a child in its own session",
    `node -e 'require("child_process").spawn("sh", ["beat.sh"], { detached: true, stdio: "inherit" })'`,
  ],
])("stopping ends %s", async (_, command) => {
  const box = new Sandbox({ git: false });
  box.write("beat.sh", 'for n in $(seq 1000); do echo >> "$SCRATCH/beats" || exit; echo beat; sleep 0.02; done');
  const stop = new AbortController();
  const options = { root: box.dir, env: box.env(), timeoutMs: 60_000, signal: stop.signal };
  expect((await runProcess(command, { ...options, onOutput: () => stop.abort() })).ending).toBe("aborted");
  box.sh("sleep 0.1");
  const beats = box.tally("beats");
  box.sh("sleep 0.2");
  expect(box.tally("beats")).toBe(beats);
});
