// Each side of the seam, with the system faked. Stand-ins do what the real tools are known to do.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { sortAllowances } from "../../src/hosts/allowances.js";
import { client as claude } from "../../src/hosts/claude/client.js";
import type { Launch, Reading } from "../../src/hosts/client.js";
import { client as codex } from "../../src/hosts/codex/client.js";
import { client as cursor } from "../../src/hosts/cursor/client.js";
import { HOSTS } from "../../src/hosts/hosts.js";
import { hook } from "../../src/hosts/install/layout.js";
import { groupHasEnded } from "../../src/system/liveness.js";
import { noHooks, withPlainPath } from "../../src/system/platform/platform.js";
import { bashHint, scriptOf } from "../../src/system/platform/shell.js";
import { exitCodeOf } from "../../src/system/platform/start.js";
import { runProcess } from "../../src/system/process.js";
import { endProcessTree, leftRunning } from "../../src/system/process-tree.js";
import { pushedReadback } from "../../src/system/remote.js";
import { Spool } from "../../src/system/spool.js";
import { Sandbox } from "../support/sandbox.js";
import { pretend, testOn } from "../support/systems.js";

const onPosix = testOn("linux", "macos");
const LAUNCH: Launch = {
  prompt: "One\nTwo",
  commands: [],
  tools: [],
  workspace: "/w",
  stateDir: "/w/.loopx",
  args: [],
};
const placeOf = (box: Sandbox) => ({ root: box.dir, env: box.env() });

function setVariable(name: string, value: string | undefined) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** A Mac on which a sandbox denies `ps`. */
function withoutPs() {
  const box = new Sandbox({ git: false });
  box.write("../bin/ps", "#!/bin/sh\necho 'Operation not permitted' >&2; exit 1\n", 0o755);
  setVariable("PATH", box.env().PATH);
  pretend("darwin");
  return box;
}

onPosix.each([
  ["asks the group to end", "trap 'echo asked; exit' TERM", "asked"],
  ["kills a group that will not", "trap '' TERM", "started"],
])("macOS: with ps denied, a stop %s", async (_, trap, lastWord) => {
  const stop = new AbortController();
  const options = { timeoutMs: 60_000, signal: stop.signal, onOutput: () => stop.abort() };
  const ran = await runProcess(`${trap}; sleep 20 & echo started; wait; echo survived`, {
    ...placeOf(withoutPs()),
    ...options,
  });
  expect([ran.ending, ran.output.trim().split("\n").at(-1)]).toEqual(["aborted", lastWord]);
});

onPosix("macOS: with ps denied, what a worker left in its group is found and ended", async () => {
  const box = withoutPs();
  let leader = 0;
  const onStart = (pid: number) => {
    leader = pid;
  };
  const script = `(trap 'echo > ended; exit' TERM; echo > ready; sleep 20 & wait) & until [ -f ready ]; do sleep 0.05; done`;
  await runProcess(script, { ...placeOf(box), timeoutMs: 60_000, onStart });
  expect([groupHasEnded(leader), leftRunning(leader, [])]).toEqual([false, [-leader]]);
  await endProcessTree(leader, [-leader]);
  expect(box.tally("project/ended")).toBe(1);
});

onPosix("Windows: taskkill ends the tree", async () => {
  const box = new Sandbox({ git: false });
  box.write("../bin/taskkill", `#!/bin/sh\necho "$@" > "${box.path("asked")}"\n`, 0o755);
  setVariable("PATH", box.env().PATH);
  pretend("win32");
  await endProcessTree(4242);
  expect(box.read("asked")).toBe("/pid 4242 /t /f\n");
});

test.each([
  ["nope --all", 1, "'nope' is not recognized as an internal or external command,", 127],
  ["cd web && nope", 1, 'Der Befehl "nope" ist entweder falsch geschrieben', 127],
  ["build.cmd", 9009, "", 127],
  ["git status", 1, "'git' found a fault", 1],
  ["git grep nope", 1, "'nope' is missing", 1],
  ["cd web && gradlew test", 1, "2 tests failed", 1],
])("Windows: %s that exits with %d and says %j counts as %d", (line, code, output, meant) => {
  const place = placeOf(new Sandbox({ git: false }));
  pretend("win32");
  expect(exitCodeOf(line, place, code, output)).toBe(meant);
});

test("a check of several lines stops at its first failure in either shell", () => {
  pretend("linux");
  expect(scriptOf("a\r\n\nb")).toBe("set -e\na\n\nb");
  pretend("win32");
  expect(scriptOf("a\r\n\nb")).toBe("a && b");
});

test.each([
  ["/bin/sh: 1: [[: not found", true],
  ["/bin/sh: 1: set: Illegal option -o pipefail", true],
  ['/bin/sh: 1: Syntax error: "(" unexpected', true],
  ["/bin/sh: 1: Bad substitution", true],
  ["/bin/sh: 1: pytest: not found", false],
  ["error: source: not found", false],
])("%j is a sign of a line for bash: %s", (output, isSign) => {
  expect(bashHint(output) !== undefined).toBe(isSign);
});

onPosix("Windows: a batch file is not given an argument that it would cut", async () => {
  const box = new Sandbox({ git: false });
  box.write("../bin/agent.cmd", "#!/bin/sh\n", 0o755);
  pretend("win32");
  const run = (text: string) => runProcess(["agent.cmd", text], { ...placeOf(box), timeoutMs: 60_000 });
  expect(await run("One\nTwo")).toMatchObject({ ending: "cannot_start", output: expect.stringMatching(/line break/) });
  expect(await run("One")).toMatchObject({ exitCode: 0 });
});

test("Windows: Cursor gets its prompt on stdin", () => {
  pretend("win32");
  const { args, input } = cursor.start(LAUNCH);
  expect([args.join(" ").includes("One"), input]).toEqual([false, "One\nTwo"]);
});

testOn("linux").each([
  ["linux", true],
  ["win32", false],
] as const)("on %s a child's output is opened for appending: %s", (platform, appends) => {
  pretend(platform);
  const heard: string[] = [];
  const spool = new Spool((text) => heard.push(text));
  const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${spool.fd}`, "utf8"))?.[1];
  for (const word of ["one", "two"]) {
    spawnSync("/bin/echo", [word], { stdio: ["ignore", spool.fd, spool.fd], env: {} });
    spool.drain();
  }
  spool.close();
  expect([(Number.parseInt(flags ?? "", 8) & 0o2000) !== 0, heard.join("")]).toEqual([appends, "one\ntwo\n"]);
});

test("Windows: the path that turns git's hooks off is a file, so git-lfs can make no folder there", () => {
  pretend("win32");
  const path = noHooks().replace("core.hooksPath=", "");
  expect([isAbsolute(path), statSync(path).isFile()]).toEqual([true, true]);
});

onPosix("Windows: the readback of a push is one git command, with the same three answers", () => {
  const box = new Sandbox();
  const head = box.git("rev-parse", "HEAD");
  pretend("win32");
  const [pushed, behind, unreachable] = [
    pushedReadback(".", "refs/heads/main", head),
    pushedReadback(".", "refs/heads/other", head),
    pushedReadback("./nowhere", "refs/heads/main", head),
  ].map((line) => {
    // cmd.exe hands on what stands in double quotes as one word.
    const [, setting = "", alias = ""] = /^git -c "([^"%]+)" (\S+)$/.exec(line) ?? [];
    return spawnSync("git", ["-c", setting, alias], { cwd: box.dir, env: box.env() }).status;
  });
  expect([pushed, behind, unreachable]).toEqual([0, 1, 2]);
});

test("Windows: Path is PATH", () => {
  pretend("win32");
  expect(withPlainPath({ Path: "C:\\bin", SystemRoot: "C:\\Windows" })).toEqual({
    PATH: "C:\\bin",
    SystemRoot: "C:\\Windows",
  });
});

test("Windows: Codex gets a sandbox that can write, unless its user chose one", () => {
  const box = new Sandbox({ git: false });
  const launch = { ...LAUNCH, workspace: box.dir, env: { USERPROFILE: box.env().HOME } };
  const settings = () => codex.start(launch).args.filter((arg) => arg.startsWith("windows."));
  pretend("linux");
  expect(settings()).toEqual([]);
  pretend("win32");
  expect(settings()).toEqual(["windows.sandbox=unelevated"]);
  box.write("../home/.codex/config.toml", '[windows]\r\nsandbox = "elevated"\r\n');
  expect(settings()).toEqual([]);
});

test("Claude Code's PowerShell has the rules of its Bash, and a denial there names the command", () => {
  const { commands } = sortAllowances(HOSTS.claude, ["loopx *", "PowerShell(npm test:*)"]);
  const launch = { ...LAUNCH, commands };
  expect(claude.start(launch).args).toEqual(
    expect.arrayContaining(["PowerShell(loopx *)", "PowerShell(npm test *)", "Bash(npm test *)"]),
  );
  const reading: Reading = { denials: [] };
  const permission_denials = [{ tool_name: "PowerShell", tool_input: { command: "cargo build" } }];
  claude.reader(launch)({ type: "result", permission_denials } as never, reading);
  expect(reading.denials).toMatchObject([{ what: "$ cargo build", allow: ["cargo build *"] }]);
});

onPosix("a hook succeeds where loopx is missing, and has no operator that PowerShell 5.1 lacks", () => {
  const { command } = hook("stop");
  expect(spawnSync("/bin/sh", ["-c", command], { env: { PATH: "/nonexistent" } }).status).toBe(0);
  expect(command).not.toMatch(/&&|\|\|/);
});
