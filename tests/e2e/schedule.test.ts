import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

const FOLDER = "../it's 100% <a> & $b";
const AWKWARD = ["a b", "50%", "%h", "\\%", "\\\\", "$HOME", `"'`, "<&]]>", "", ";", "é"];
const has = (program: string) => spawnSync(program, ["--version"]).status === 0;

function awkwardProject() {
  const box = new Sandbox();
  box.write(`${FOLDER}/work.sh`, '#!/bin/sh\nprintf "%s\\n" "$@" > out\n', 0o755);
  box.ok(["start-goal", "--goal-text", "Ship", "--check", "test -f out"], { cwd: FOLDER });
  const entry = (...args: string[]) => box.ok(["schedule", ...args, "--", "./work.sh", ...AWKWARD], { cwd: FOLDER });
  return { box, entry };
}

test("the cron line runs a turn from a bare environment, and then waits for a person", () => {
  const { box, entry } = awkwardProject();
  const [, times, command = ""] =
    /^((?:\S+ ){5})(.*)\n$/.exec(entry("cron", "--done-on-success").files[0].content) ?? [];
  expect(times).toBe("*/15 * * * * ");
  // As cron reads it: a bare % ends the command, and a backslash before % or another backslash is dropped.
  const read = command.replace(/\\([%\\])|%.*/g, "$1");
  const tick = (line: string) => spawnSync("/bin/sh", ["-c", line], { cwd: "/", env: { HOME: box.env().HOME } }).status;
  tick(read);
  expect(box.read(`${FOLDER}/out`)).toBe(`${AWKWARD.join("\n")}\n`);
  expect(tick(command)).toBe(11);
  expect(box.read(`${FOLDER}/.loopx/schedule.log`)).toContain("Ran 1 turn");
});

test("the systemd units escape specifiers and variables, and are written only when asked", () => {
  const { box, entry } = awkwardProject();
  entry("systemd", "--out", "../units", "--dry-run");
  expect(existsSync(box.path("../units"))).toBe(false);
  const { name } = entry("systemd", "--every", "90s", "--out", "../units");
  expect(box.read(`../units/${name}.service`)).toContain(String.raw`"a b" "50%%" "%%h" "\\%%" "\\\\" "$$HOME" "\"'"`);
  expect(box.read(`../units/${name}.timer`)).toContain("OnUnitInactiveSec=90s");
  expect(box.read(`../units/${name}.service`), "a notification's sender outlives the tick").toMatch(
    /^KillMode=process$/m,
  );
});

test.skipIf(!has("systemd-analyze"))("systemd accepts the units", () => {
  const { box, entry } = awkwardProject();
  const { name } = entry("systemd", "--out", "../units");
  const { status, stderr } = box.sh(`systemd-analyze verify ../units/${name}.*`);
  expect([status, stderr.includes(name)], stderr).toEqual([0, false]);
});

test.skipIf(!has("python3"))("a plist parser reads the launchd entry back", () => {
  const { box, entry } = awkwardProject();
  const { files, argv } = entry("launchd", "--every", "1h");
  const script = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  const plist = JSON.parse(spawnSync("python3", ["-c", script], { input: files[0].content, encoding: "utf8" }).stdout);
  expect(plist).toMatchObject({ ProgramArguments: argv, WorkingDirectory: box.path(FOLDER), StartInterval: 3600 });
});

test("what a scheduler cannot run is refused", () => {
  const box = new Sandbox();
  box.fails(1, "not_connected", ["schedule", "cron", "--host", "codex"]);
  box.goal();
  expect(box.ok(["schedule", "cron", "--host", "codex", "--every", "6h"]).files[0].content).toMatch(
    /^0 \*\/6 .* --host codex /,
  );
  for (const args of [["cron"], ["at", "--", "x"], ["cron", "--every", "45m", "--", "x"], ["launchd", "--", "a\nb"]])
    box.fails(2, "usage", ["schedule", ...args]);
  box.fails(2, "limit_exceeded", ["schedule", "cron", "--", "x".repeat(1000)]);
  box.fails(2, "unknown_id", ["schedule", "cron", "--goal-id", "none", "--", "x"]);
});

test("a worker that a tick would not find is warned of", () => {
  const box = new Sandbox();
  box.goal();
  box.write("tools/agent", "#!/bin/sh\n", 0o755);
  const warning = (PATH: string, ...args: string[]) => {
    const { status, stderr } = box.json(["schedule", "cron", ...args], { env: { PATH } });
    expect(status).toBe(0);
    return stderr;
  };
  expect(warning("", "--", "./my-agnet.sh")).toMatch(/^warning: .*worker_not_found.*my-agnet/);
  expect(warning("", "--host", "cursor")).toContain("worker_not_found");
  expect(warning("", "--", "./README.md")).toContain("not executable");
  // The entry's PATH leaves relative folders out.
  expect(warning("tools", "--", "agent")).toContain("worker_not_found");
  expect(warning(box.path("tools"), "--", "agent")).toBe("");
  expect(warning("", "--", "tools/agent")).toBe("");
});

test("the commands of the heartbeat prompt make a turn", () => {
  const box = new Sandbox();
  const goal = box.goal();
  const { task_body } = box.ok(["heartbeat-prompt", "--goal-id", goal, "--agent-id", "night shift"]);
  const commands =
    (task_body as string).match(/(?<=`)loopx [^`]+/g)?.filter((line) => !line.includes("todo update")) ?? [];
  expect(commands[0]).toContain("should-run");
  expect(box.sh(commands.join(" && ")).status).toBe(0);
  expect(box.todo("t1").status).toBe("done");
  expect(box.ok(["agent", "list"]).agents[0].id).toBe("night shift");
});
