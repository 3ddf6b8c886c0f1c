// The sandbox as a user meets it: its flags, `loopx` inside, probes, effects, and a system that has none.

import { existsSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { hasEnded } from "../../src/system/liveness.js";
import { seatbelt } from "../../src/system/sandbox/seatbelt.js";
import { type CallOptions, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";
import { testOn } from "../support/systems.js";

const withSandbox = testOn("linux", "macos");
const exists = (box: Sandbox, file: string) => existsSync(box.path(file));
const confined = (box: Sandbox, script: string, flags: string[] = [], options?: CallOptions) =>
  box.json(["run", "--sandbox", "--once", ...flags, "--", "bash", "-c", script], options);

withSandbox(
  "loopx inside keeps its output, its exit codes and its stdin, and is the turn's agent whatever it says",
  () => {
    const box = new Sandbox();
    box.goal();
    box.add("Work", "--id", "work");
    box.add("Other", "--id", "other");
    const { stderr } = confined(
      box,
      `exec < /dev/null
    loopx todo list > list; loopx todo show nothing 2> complaint; echo $? > codes
    loopx --agent-id boss --turn turn-9 --project / todo claim other; echo $? >> codes
    printf 'one\\ntwo\\n' | while read word; do loopx note add "$word"; done
    printf 'from stdin' | loopx note add -
    echo seen > "$TMPDIR/proof"; mkdir sub; cd sub; echo here > near
    loopx --agent-id boss todo update --evidence-path "$TMPDIR/proof" --evidence-path near`,
      ["--agent-id", "worker"],
    );
    expect(box.read("list"), stderr).toMatch(/work.*Work.*other.*Other/s);
    expect([box.read("codes"), box.read("complaint")]).toEqual(["2\n3\n", box.run(["todo", "show", "nothing"]).stderr]);
    const notes = box.ok(["note", "list"]).notes.map(({ text, by }) => `${by}: ${text}`);
    expect(notes.sort()).toEqual(["worker: from stdin", "worker: one", "worker: two"]);
    expect(box.ok(["todo", "show", "work"]).turns[0].evidence.files).toMatchObject([{ size: 5 }, { path: "sub/near" }]);
  },
);

testOn("linux").each(["SIGTERM", "SIGKILL"] as const)(
  "the loopx that waits for a sandbox's next call is replaced if it dies, and does not outlive a %s to the runner",
  async (signal) => {
    const box = new Sandbox();
    box.goal();
    const script =
      "loopx note add one; touch 1; until [ -f on ]; do sleep 0.1; done; loopx note add two; touch 2; sleep 600";
    const { child, done } = box.start(["run", "--sandbox", "--once", "--", "sh", "-c", script]);
    const waitingAfter = async (call: string) => {
      await expect.poll(() => exists(box, call)).toBe(true);
      const pid = Number(/(\d+) .*launch\.cjs$/m.exec(box.sh(`ps -ww -o pid=,args= --ppid ${child.pid}`).stdout)?.[1]);
      expect(pid).toBeGreaterThan(0);
      return pid;
    };
    const first = await waitingAfter("1");
    process.kill(first, "SIGKILL");
    await expect.poll(() => existsSync(`/proc/${first}`)).toBe(false);
    box.write("on", "");
    const second = await waitingAfter("2");
    child.kill(signal);
    await done;
    await expect.poll(() => hasEnded(second)).toBe(true);
    expect(box.ok(["note", "list"]).notes).toHaveLength(2);
  },
);

withSandbox("loopx inside does nothing outside for its caller", SLOW, () => {
  const box = new Sandbox();
  box.write("../home/.ssh/plan.yaml", "decoy");
  box.goal();
  const lines = [
    "run -- touch $HOME/made",
    "backup $HOME/made",
    "report --html $HOME/made",
    "install claude",
    "apply link",
    "todo update --evidence-path link",
    "check link",
  ];
  const calls = lines.map((line) => `loopx --json ${line} >> replies`).join("\n");
  confined(box, `ln -s $HOME/.ssh/plan.yaml link\n${calls}`);
  const replies = box.read("replies").trim().split("\n");
  expect(replies.map((reply) => JSON.parse(reply).error.code)).toEqual(lines.map(() => "sandboxed"));
  expect([exists(box, "../home/made"), exists(box, ".claude")]).toEqual([false, false]);
});

withSandbox("an effect waits until a person has seen its command, and then runs outside", SLOW, () => {
  const box = new Sandbox();
  box.goal();
  box.add("Publish", "--needs-approval", "publish");
  box.ok(["gate", "approve", "g1"]);
  const script = `loopx effect run --key out --needs-approval publish -- sh -c 'echo "$DEPLOY_TOKEN" > "$HOME/sent"'`;
  const env = { DEPLOY_TOKEN: "decoy-token" };
  confined(box, script, [], { env });
  const [gate] = box.ok(["gate", "list"]).gates;
  expect([exists(box, "../home/sent"), gate.question]).toEqual([false, expect.stringContaining("$HOME/sent")]);
  box.ok(["gate", "approve", gate.id]);
  confined(box, `echo input | ${script}; echo $? > code; ${script}`, [], { env });
  expect([box.read("code"), box.read("../home/sent")]).toEqual(["2\n", "decoy-token\n"]);
});

withSandbox(
  "an agent's probes stay confined after its run, and a person's own keeps their rights beside a branch",
  SLOW,
  () => {
    const box = new Sandbox();
    box.write("../home/.ssh/key", "decoy");
    box.goal();
    box.ok(["monitor", "add", "Mine", "--id", "mine", "--every", "1h", "--command", "cat ~/.ssh/key"]);
    box.add("Work");
    const worker = `loopx monitor add Key --id key --every 1h --command 'cat ~/.ssh/key; touch made || echo confined'
    loopx monitor add File --id file --every 1h --file ~/.ssh/key`;
    box.json(["go", "--once", "--", "sh", "-c", worker]);
    const outputOf = (id: string) => box.ok(["monitor", "poll", id]).polled[0].output;
    expect([outputOf("mine"), outputOf("key"), outputOf("file")]).toEqual([
      "decoy",
      expect.stringContaining("confined"),
      expect.stringContaining("outside the workspace"),
    ]);
    expect([exists(box, "made"), box.ok(["gate", "list"]).gates]).toEqual([false, []]);
  },
);

withSandbox("a write that is refused twice becomes a question with its flag, and approving allows it", () => {
  const box = new Sandbox();
  box.write("../home/tool/data/keep", "");
  box.goal();
  box.add("Index", "--check", 'test -f "$HOME/tool/data/index"');
  const worker = ["--", "sh", "-c", 'grep -c "writing /.*/tool/data" >&2; touch "$HOME/tool/data/index"'];
  const { body, stderr } = box.json(["run", "--sandbox", ...worker]);
  expect(body, stderr).toMatchObject({ turns_run: 2, reason: "gate_pending" });
  expect(body.gate.question).toContain(`--allow-write ${box.path("../home/tool/data")}`);
  // The second prompt told the agent of it.
  expect(stderr).toMatch(/^0$.*^[1-9]$/ms);
  box.ok(["gate", "approve", body.gate.id]);
  expect(box.json(["run", "--sandbox", ...worker]).body.reason).toBe("confirm_closure");
});

withSandbox(
  "the flags open what they name, also for the checks at closing, until --no-sandbox lifts the sandbox",
  () => {
    const box = new Sandbox();
    box.write("../home/.aws/config", "region\n");
    box.goal("--check", 'test -f made && echo "$MY_TOKEN" >> ~/out/log && ! touch ~/escaped');
    const env = { MY_TOKEN: "wanted" };
    box.fails(2, "usage", ["run", "--allow-write", "x", "--", "true"]);
    box.fails(2, "usage", ["run", "--sandbox", "--allow-env", "MY_TOKEN=1", "--", "true"]);
    const flags = ["--allow-write=~/out", "--allow-read", "../home/.aws", "--allow-env", "MY_TOKEN"];
    expect(confined(box, "cp ~/.aws/config made", flags, { env }).body.reason).toBe("confirm_closure");
    expect([box.read("made"), box.read("../home/out/log")]).toEqual(["region\n", "wanted\n"]);
    expect(box.ok(["goal", "show"]).goal.sandbox).toBe(true);
    box.fails(3, "human_only", ["run", "--no-sandbox", "--", "true"], { agent: "script" });
    box.json(["run", "--no-sandbox", "--", "true"]);
    box.fails(3, "check_failed", ["goal", "close"], { env });
    expect(exists(box, "../home/escaped")).toBe(true);
  },
);

withSandbox("a worker that is stopped gets to end by itself", async () => {
  const box = new Sandbox();
  box.goal();
  const script = 'trap "sleep 0.3; touch tidied; exit" TERM; touch started; while :; do sleep 0.1; done';
  const run = box.start(["run", "--sandbox", "--", "sh", "-c", script]);
  await expect.poll(() => exists(box, "started")).toBe(true);
  run.child.kill("SIGTERM");
  expect([(await run.done).status, exists(box, "tidied")]).toEqual([143, true]);
});

testOn("linux").each([
  ["is not installed", undefined, /sudo apt install bubblewrap/],
  ["may not start", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", /uid map.*AppArmor/],
])("where bubblewrap %s, run refuses, go warns, and doctor says how to get it", (_, tool, remedy) => {
  const box = new Sandbox();
  for (const name of ["git", "sh", "touch"])
    symlinkSync(box.sh(`command -v ${name}`).stdout.trim(), box.path(`../bin/${name}`));
  if (tool) box.write("../bin/bwrap", `#!/bin/sh\n${tool}\n`, 0o755);
  const env = { PATH: box.path("../bin") };
  box.goal("--check", "test -f made");
  const worker = ["--", "sh", "-c", "touch made"];
  expect(box.fails(1, "no_sandbox", ["run", "--sandbox", ...worker], { env }).message).toMatch(remedy);
  box.fails(1, "no_sandbox", ["go", "--sandbox", ...worker], { env });
  expect(box.ok(["status"]).turns).toEqual([]);
  const finding = (place: Sandbox, ...flags: string[]) =>
    place.ok(["doctor", ...flags], { env }).checks.find(({ name }) => name === "sandbox");
  const warning = { status: "warn", message: expect.stringMatching(remedy) };
  expect(finding(box, "--deep")).toMatchObject(warning);
  expect(finding(new Sandbox({ git: false }))).toMatchObject(warning);
  expect(finding(box)).toBeUndefined();
  const { body, stderr } = box.json(["go", "--here", ...worker], { env });
  expect([body.reason, stderr]).toEqual(["confirm_closure", expect.stringContaining("warning: there is no sandbox")]);
});

test("the profile for macOS lets the longer path win, and takes paths only as parameters", () => {
  const box = new Sandbox({ git: false });
  const odd = box.path('a") (allow default');
  box.write(`${odd}/.git`, "gitdir: real\n");
  box.write("../link", "gitdir: lent\n");
  const swap = { path: `${odd}/.git`, replacement: box.path("../link") };
  const policy = {
    rules: [
      [odd, "write"],
      [box.dir, "none"],
      [box.path("absent"), "write"],
    ],
    swap,
  } as never;
  const args = seatbelt.args(policy, {}, []);
  expect(args.slice(0, 7)).toEqual(["-D", `P0=${box.dir}`, "-D", `P1=${odd}`, "-D", `P2=${swap.path}`, "-p"]);
  expect(args[7]).toMatch(
    /\(deny file-write\*\).*\(deny file-read-data.*"P0".*\(allow file-read-data file-write\*.*"P1".*\(deny file-write\*.*"P2"/s,
  );
  expect(args[7]).not.toContain(box.dir);
  const leave = seatbelt.prepare?.(policy);
  expect(box.read(swap.path)).toBe("gitdir: lent\n");
  leave?.();
  expect(box.read(swap.path)).toBe("gitdir: real\n");
});
