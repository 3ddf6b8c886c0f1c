// The real clients drive loopx, through what `loopx install` wrote.
import { describe, expect, it } from "vitest";
import { HOSTS, type Host } from "./clients.js";
import type { Script } from "./model.js";
import { Rig } from "./rig.js";

const CHECK = "grep -q hello greeting.txt";
const WRITE = "echo hello > greeting.txt";
const FLAGS = {
  claude: ["-p", "--permission-mode", "acceptEdits"],
  // A user reviews hooks in Codex's own interface. These are the ones that the test has just installed.
  codex: ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", "-"],
};

async function installed(host: Host, script: Script) {
  const rig = await Rig.create(script);
  // Codex runs commands in a login shell, where a user's own profile puts loopx on PATH.
  rig.write("../home/.profile", `export PATH="${rig.env().PATH}"\n`);
  rig.configureCodex({ projects: { [rig.dir]: { trust_level: "trusted" } } });
  rig.ok(["install", host]);
  const ask = (prompt: string, ...allowed: string[]) => {
    const rules = host === "claude" && allowed.length > 0 ? ["--allowedTools", ...allowed] : [];
    // Codex does not wait for a slow MCP server unless told to, and the script calls it in its very first reply.
    const waits = host === "codex" && allowed.includes("mcp__loopx") ? ["-c", "mcp_servers.loopx.required=true"] : [];
    return rig.client(host, [...waits, ...FLAGS[host], ...rules], prompt);
  };
  return { rig, ask };
}

describe.each(HOSTS)("install %s", (host) => {
  const skill = host === "claude" ? "/loopx" : "$loopx";

  it(`starts a goal and does a turn from ${skill}, with no permission beyond the skill's own`, async () => {
    const task = "Greet the user's $HOME";
    const { rig, ask } = await installed(host, ({ context }) => {
      const start = /loopx start-goal --goal-text - <<.*?\nLOOPX_TASK/s.exec(context)?.[0];
      if (!start) return [];
      return [
        start.replace(/\n.*\n/, () => `\n${task}\n`),
        "loopx quota should-run",
        "loopx todo claim",
        WRITE,
        'loopx todo complete --note "Written"',
        "loopx quota spend-slot",
      ];
    });

    await ask(`${skill} ${task}`);

    expect(rig.prompts[0]).toContain(task);
    expect(rig.ok(["status"]), rig.results.join("\n")).toMatchObject({
      reason: "confirm_closure",
      goals: [{ objective: task, quota: { spent_slots: 1 } }],
    });
  });

  it("shows the packet at the start, and lets a session that has not joined stop", async () => {
    const { rig, ask } = await installed(host, () => []);
    rig.goal();
    rig.add("Write the greeting", "--check", CHECK);

    await ask("What is in this folder?");

    expect(rig.requests).toHaveLength(1);
    expect(rig.prompts[0]).toMatch(/"reason":"todo_ready".*Write the greeting/);
  });

  it("continues a session that stops early, until the decision says no", async () => {
    const { rig, ask } = await installed(host, () => [
      "loopx todo claim",
      { say: "That will do." },
      WRITE,
      "loopx todo complete",
      { say: "One is enough." },
      "loopx todo claim",
      "loopx todo complete --note Read",
    ]);
    rig.goal();
    const first = rig.add("Write the greeting", "--check", CHECK);
    const second = rig.add("Read the greeting", "--after", first);

    await ask("Work on the goal", "Bash(loopx *)");

    expect([rig.todo(first).verified, rig.todo(second).status], rig.results.join("\n")).toEqual([true, "done"]);
    expect(rig.requests).toHaveLength(8);
    expect(rig.requests.at(-1)?.context).toMatch(/is still open.*has more work/s);
  });

  it("does a turn over MCP, as the same agent as the session's shell", async () => {
    const { rig, ask } = await installed(host, () => [
      { tool: "should_run", input: {} },
      { tool: "todo_claim", input: {} },
      WRITE,
      "loopx todo renew",
      { tool: "todo_update", input: { status: "done", note: "Written" } },
      { tool: "spend_slot", input: {} },
    ]);
    rig.goal();
    const id = rig.add("Write the greeting", "--check", CHECK);

    await ask("Work on the goal", "mcp__loopx", "Bash(loopx *)");

    expect(rig.results[0]).toContain("todo_ready");
    expect(rig.results[3]).not.toMatch(/exit(ed with)? code [1-9]/i);
    expect(rig.todo(id), rig.results.join("\n")).toMatchObject({ status: "done", verified: true });
    expect(rig.ok(["quota", "status"]).quota.spent_slots).toBe(1);
  });

  it("refuses the agent's answer to a gate", async () => {
    const { rig, ask } = await installed(host, () => ["loopx gate approve g1"]);
    rig.goal();
    rig.ok(["gate", "ask", "May it ship?"]);

    await ask("Approve it", "Bash(loopx *)");

    expect(rig.results[0]).toContain("human_only");
    expect(rig.decision()).toBe("ask/gate_pending");
  });

  it("still takes one turn at a time under loopx run", async () => {
    const { rig } = await installed(host, () => [WRITE, "loopx todo complete"]);
    rig.goal();
    const id = rig.add("Write the greeting", "--check", CHECK);
    rig.add("Read the greeting");

    const hooks = host === "codex" ? ["--", "--dangerously-bypass-hook-trust"] : [];
    const { transcript } = await rig.drive(["--host", host, "--once", ...hooks]);

    expect(rig.todo(id).verified, transcript).toBe(true);
    expect(rig.requests).toHaveLength(3);
  });
});

it("gives Claude Code's bare /loop the steps of a turn", async () => {
  const { rig, ask } = await installed("claude", () => []);

  await ask("/loop");

  expect(rig.prompts[0]).toContain("Do one turn of this project's loopx goal");
});
