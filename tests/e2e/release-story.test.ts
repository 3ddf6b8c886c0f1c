// One release from first edit to upload, through the traps that scope, monitors, approvals and effects guard against.
import { expect, test } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";

test("a release crosses three agents, CI and a maintainer, and each of five traps is caught", {
  timeout: 120_000,
}, () => {
  const box = new Sandbox();
  const [first, second, third] = [{ agent: "first" }, { agent: "second" }, { agent: "third" }];
  const tool = (json: string) => `if [ "$1" = --json ]; then echo '${json}'; else echo "3 items"; fi\n`;
  const blockers = (id: string) =>
    box.ok(["todo", "why", id], third).blockers.map(({ code }: { code: string }) => code);
  const ciPasses = () => box.write(`../ci/${box.git("rev-parse", "HEAD")}`, "success\n");
  box.write("tool.sh", 'echo "3 items"\n');
  box.write("test.sh", `[ "$(sh tool.sh)" = "3 items" ] && sh tool.sh --json | grep -q '^{.*3}$'\n`);
  box.commit();
  box.git("worktree", "add", "--quiet", "../elsewhere");
  box.goal("--check", "sh test.sh", "--protect", "test.sh");
  box.add("Add --json", "--id", "json", "--check", "sh test.sh", "--workspace", ".");
  const probe = 'cat "$SCRATCH/ci/$LOOPX_HEAD" 2>/dev/null || echo pending';
  box.ok([
    "monitor",
    "add",
    "CI",
    "--id",
    "ci",
    "--after",
    "json",
    "--command",
    probe,
    "--every",
    "1m",
    "--until",
    "success",
    "--pin-revision",
  ]);
  box.add("Release", "--id", "release", "--after", "ci", "--needs-approval", "publish", "--pin-revision");

  // Trap 1: the claimant is in the wrong worktree, or dead.
  box.fails(3, "wrong_workspace", ["todo", "claim", "json"], { ...first, cwd: "../elsewhere" });
  box.ok(["todo", "claim", "json"], first);
  box.fails(3, "already_claimed", ["todo", "claim", "json"], second);
  box.passTime(HOUR);
  box.ok(["todo", "claim", "json"], second);
  box.fails(3, "lease_lost", ["todo", "complete", "json"], first);

  // Trap 2: the tests passed, and then the code changed.
  box.write("tool.sh", tool('{"n":3}'));
  expect(box.sh("sh test.sh").status).toBe(0);
  box.write("tool.sh", `echo '{"n":3}'\n`);
  box.fails(3, "check_failed", ["todo", "complete", "--evidence", "the tests passed"], second);
  box.write("tool.sh", tool('{"n":3}'));
  expect(box.ok(["todo", "complete"], second).todo).toMatchObject({ status: "done", verified: true });
  box.commit();
  expect(box.decision(second)).toBe("wait/monitor_pending");

  // Trap 3: CI is green, for the commit before.
  ciPasses();
  expect(box.ok(["monitor", "poll", "ci"]).polled).toMatchObject([{ terminal: true }]);
  const gate = box.ok(["gate", "list"]).gates[0].id;
  box.fails(3, "human_only", ["gate", "approve", gate], second);
  box.ok(["gate", "approve", gate]);
  box.write("tool.sh", tool('{"count":3}'));
  expect(blockers("release")).toContain("stale_evidence");
  box.commit();
  expect(box.json(["todo", "claim", "release"], third).status).toBe(3);
  expect(box.ok(["monitor", "poll"]).polled).toMatchObject([{ id: "ci", terminal: false }]);
  ciPasses();
  expect(box.ok(["monitor", "poll", "ci"]).polled).toMatchObject([{ terminal: true }]);

  // Trap 4: the approval was for other files, and is for no other action.
  box.fails(3, "gate_pending", ["todo", "claim", "release"], third);
  box.ok(["gate", "approve", gate, "--note", "count is the right name"]);
  box.ok(["todo", "claim", "release"], third);
  const deploy = [
    "effect",
    "run",
    "--key",
    "deploy",
    "--needs-approval",
    "deploy",
    "--",
    "sh",
    "-c",
    'echo x >> "$SCRATCH/deploys"',
  ];
  box.fails(3, "not_approved", deploy, third);
  expect(box.tally("deploys")).toBe(0);

  // Trap 5: the upload lands, and its answer never comes.
  const publish = [
    "effect",
    "run",
    "--key",
    "publish-1.1",
    "--needs-approval",
    "publish",
    "--timeout",
    "1s",
    "--readback",
    'test -s "$SCRATCH/releases"',
    "--",
    "sh",
    "-c",
    'echo 1.1 >> "$SCRATCH/releases"; sleep 30',
  ];
  box.fails(1, "effect_unknown", publish, third);
  expect(box.ok(publish, third)).toMatchObject({ ran: false, effect: { status: "applied" } });
  expect(box.tally("releases")).toBe(1);

  box.ok(["todo", "complete", "--note", "1.1 is out"], third);
  expect(box.decision(third)).toBe("ask/confirm_closure");
  expect(box.ok(["goal", "close"]).goal.status).toBe("closed");
});
