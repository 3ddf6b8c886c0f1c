// loopx drives the real clients.
import { existsSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../support/sandbox.js";
import { HOSTS } from "./clients.js";
import { USAGE } from "./protocols.js";
import { Rig } from "./rig.js";

const TOKENS_PER_REPLY = USAGE.fresh + USAGE.cached + USAGE.output;
const GREET = ["echo hello > greeting.txt", "loopx todo complete --note Written"];
const CHECK = "grep -q hello greeting.txt";

describe.each(HOSTS)("run --host %s", (host) => {
  it("plans a bare goal and takes it to the closing question", async () => {
    const rig = await Rig.create(({ context }) => {
      if (context.includes("This is a planning turn")) {
        return [
          'loopx todo add "Write the greeting" --id greet --check "npm test"',
          "loopx todo update --note Planned",
        ];
      }
      return context.includes("## Todo greet") ? GREET : ['loopx todo complete --note "Nothing is missing"'];
    });
    rig.write("package.json", JSON.stringify({ scripts: { test: CHECK } }));
    rig.commit();
    rig.ok(["start-goal", "--goal-text", "Greet the user"]);

    const { status, transcript } = await rig.drive(["--host", host]);

    expect([status, rig.decision()], transcript).toEqual([11, "ask/confirm_closure"]);
    expect(rig.todo("greet")).toMatchObject({ status: "done", verified: true });
    expect(rig.prompts).toHaveLength(3);
    expect(rig.prompts[2]).toContain("Compare the result with the objective");
    expect(rig.run(["status"]).stdout).toContain("npm test");
    expect(rig.ok(["goal", "close"]).goal.status).toBe("closed");
  });

  it("verifies a todo that the agent wrote back, and counts each token once", async () => {
    const rig = await Rig.create(() => GREET);
    rig.goal();
    const id = rig.add("Write the greeting", "--check", CHECK);

    const { transcript } = await rig.drive(["--host", host, "--model", "chosen-model"]);

    expect(rig.todo(id), transcript).toMatchObject({ status: "done", verified: true });
    // The runner would have finished the todo too, but without the agent's note.
    expect(JSON.stringify(rig.ok(["history"]).events), transcript).toContain("Written");
    expect(rig.requests.map(({ model }) => model)).toEqual(Array(3).fill("chosen-model"));
    const { quota } = rig.ok(["quota", "status"]);
    expect(quota).toMatchObject({ spent_slots: 1, spent_tokens: 3 * TOKENS_PER_REPLY });
    expect(quota.spent_cost_usd > 0).toBe(host === "claude");
  });

  it("waits out a rate limit at no cost", async () => {
    let limited = true;
    const error = { type: "rate_limit_error", message: "Too many requests" };
    const rig = await Rig.create(() => (limited ? [{ status: 429, error }] : GREET));
    rig.goal();
    const id = rig.add("Write the greeting", "--check", CHECK);

    const { status, transcript } = await rig.drive(["--host", host]);

    expect([status, rig.decision()], transcript).toEqual([10, "wait/rate_limited"]);
    const { quota } = rig.ok(["quota", "status"]);
    expect([quota.spent_slots, quota.reserved_slots, quota.spent_tokens ?? 0]).toEqual([0, 0, 0]);

    limited = false;
    rig.passTime(HOUR + MINUTE);
    expect(rig.ok(["quota", "should-run"]).stall).toBeNull();
    await rig.drive(["--host", host]);
    expect(rig.todo(id)).toMatchObject({ status: "done", verified: true });
  });

  it("asks after one turn when the key is refused", async () => {
    const rig = await Rig.create(() => [{ status: 401, error: { type: "authentication_error", message: "Bad key" } }]);
    rig.goal("--check", CHECK);

    const { status, transcript } = await rig.drive(["--host", host]);

    expect([status, rig.decision()], transcript).toEqual([11, "ask/gate_pending"]);
    expect(rig.ok(["quota", "status"]).quota.spent_slots).toBe(0);
  });
});

describe("permissions", () => {
  it("names the flag for a command that Claude Code denied, and that flag allows it", async () => {
    const rig = await Rig.create(() => ["node build.cjs"]);
    rig.write("build.cjs", 'require("node:fs").writeFileSync("built", "");\n');
    rig.goal("--check", "test -f built");

    const denied = await rig.drive(["--host", "claude", "--once"]);
    expect(existsSync(rig.path("built"))).toBe(false);
    const [, ...spellings] = /--allow (?:'([^']+)'|"([^"]+)"|([\w-]+))/.exec(denied.stderr) ?? [];
    const rule = spellings.find(Boolean);
    expect(rule, denied.transcript).toBeDefined();

    const allowed = await rig.drive(["--host", "claude", "--once", "--allow", rule as string]);
    expect(existsSync(rig.path("built")), allowed.transcript).toBe(true);
  });

  it("names the flag for a check that needs the network in Codex's sandbox, and that flag allows it", async () => {
    const rig = await Rig.create(() => ["loopx todo complete"]);
    // Codex reports no refused command that ends at once.
    const listen = 'require("node:net").createServer().listen(0, "127.0.0.1", () => process.exit())';
    rig.write("listen.cjs", `setTimeout(() => ${listen}, 1000);\n`);
    rig.goal();
    const id = rig.add("Serve the greeting", "--check", "node listen.cjs");

    const denied = await rig.drive(["--host", "codex", "--once"]);
    expect(denied.stderr, denied.transcript).toContain("--allow network");
    expect(rig.todo(id).status).toBe("open");

    const allowed = await rig.drive(["--host", "codex", "--once", "--allow", "network"]);
    expect(rig.todo(id), allowed.transcript).toMatchObject({ status: "done", last_failure: null });
  });

  it("lets Codex write back from a linked worktree, and write nothing else in the main checkout", async () => {
    const rig = await Rig.create(() => ["touch ../project/stray", ...GREET]);
    rig.goal();
    const id = rig.add("Write the greeting", "--check", CHECK);
    rig.git("worktree", "add", "--quiet", "../linked");

    const { transcript } = await rig.drive(["--host", "codex"], { cwd: "../linked" });

    expect(rig.results[0], transcript).toContain("Read-only file system");
    expect(rig.results[2], transcript).toContain("exited with code 0");
    expect(existsSync(rig.path("stray"))).toBe(false);
    expect(rig.read("../linked/greeting.txt")).toBe("hello\n");
    expect(rig.todo(id)).toMatchObject({ status: "done", verified: true });
  });
});
