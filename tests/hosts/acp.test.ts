// The real clients that speak the Agent Client Protocol, against a scripted model.
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { ACP_HOSTS, type AcpHost, clientPath, installClients } from "./clients.js";
import type { Script } from "./model.js";
import { USAGE } from "./protocols.js";
import { Rig } from "./rig.js";

const REPLY = USAGE.fresh + USAGE.cached + USAGE.output;
const MODELS = { gemini: "gemini-2.5-pro", opencode: "anthropic/claude-sonnet-4-5", copilot: "claude-sonnet-4.5" };

/** Points the client at the scripted model, and gives the options for a call. */
async function rigFor(host: AcpHost, script: Script) {
  await installClients(host);
  const rig = await Rig.create(script);
  symlinkSync(clientPath(host), rig.path(`../bin/${host}`));
  const gemini = {
    security: { auth: { selectedType: "gemini-api-key" } },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  };
  const opencode = {
    model: "anthropic/claude-haiku-4-5",
    share: "disabled",
    provider: { anthropic: { options: { baseURL: `${rig.url}/v1` } } },
  };
  rig.write("../home/.gemini/settings.json", JSON.stringify(gemini));
  rig.write("../home/.config/opencode/opencode.json", JSON.stringify(opencode));
  rig.write("../home/.local/share/opencode/auth.json", JSON.stringify({ anthropic: { type: "api", key: "dummy" } }));
  const off = ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
  const env = {
    ANTHROPIC_API_KEY: undefined,
    ANTHROPIC_BASE_URL: undefined,
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: rig.url,
    ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_PROVIDER_BASE_URL: rig.url,
    COPILOT_PROVIDER_API_KEY: "dummy",
  };
  rig.goal();
  rig.add("Make a", "--id", "a", "--check", "test -f a");
  return { rig, options: { env }, flags: ["--once", "--host", `${host}:${MODELS[host]}`] };
}

describe.each(ACP_HOSTS)("%s", (host) => {
  it("finishes a todo under go, in the sandbox", async () => {
    const steps = ["echo made | tee a", "touch ~/outside", "loopx todo complete --note Made"];
    const { rig, options, flags } = await rigFor(host, () => steps);

    const { stdout, stderr } = await rig.start(["--json", "go", ...flags], options).done;

    const transcript = [stdout, stderr, ...rig.results].join("\n");
    expect(rig.todo("a").status, transcript).toBe("done");
    const [{ turn, worker }] = JSON.parse(stdout).turns;
    expect([worker, turn.tokens], transcript).toEqual(["succeeded", 4 * REPLY]);
    expect(turn.cost_usd).toEqual(host === "opencode" ? expect.closeTo(4 * 0.00054, 5) : null);
    expect(MODELS[host]).toContain(rig.requests[0]?.model);
    expect(stderr).toContain("$ echo made | tee a\n");
    expect(stderr).toMatch(/denied.*outside/i);
    expect(existsSync(rig.path("../home/outside"))).toBe(false);
    expect(readdirSync(rig.path("../home/.gemini"))).toEqual(["settings.json"]);
  });

  it("is held to the allowed commands without the sandbox, and goes on after a denial", async () => {
    const steps = ["touch a", "rm README.md", "loopx todo complete --note 'Made; nothing removed'"];
    const { rig, options, flags } = await rigFor(host, () => steps);

    const { body, stderr, transcript } = await rig.drive([...flags, "--allow", "touch *"], options);

    expect(rig.todo("a").status, transcript).toBe("done");
    expect(existsSync(rig.path("README.md"))).toBe(true);
    expect(stderr).toMatch(/denied: \$ rm README\.md\n.*--allow .rm \*/);
    expect(body.turns[0].turn.tokens).toBe(rig.requests.length * REPLY);
  });

  it("asks a person when its key is refused", async () => {
    const { rig, options, flags } = await rigFor(host, () => [{ status: 401, error: { message: "No" } }]);
    const { body, transcript } = await rig.drive(flags, options);
    expect([body.turns[0].worker, body.quota.spent_slots], transcript).toEqual(["unavailable", 0]);
    expect(rig.ok(["gate", "list"]).gates[0].question).toContain("is not signed in");
  });
});

it("stops OpenCode in the turn that crosses a cost limit", async () => {
  const { rig, options, flags } = await rigFor("opencode", () => ["echo begun", "sleep 60; touch a"]);
  rig.ok(["quota", "set", "--max-cost-usd", "0.0005"]);
  const { body, transcript } = await rig.drive([...flags, "--sandbox"], options);
  expect(body.turns[0].worker, transcript).toBe("over_budget");
  expect(body.turns[0].turn.cost_usd).toBeGreaterThan(0.0005);
  expect(existsSync(rig.path("a"))).toBe(false);
});

it("does not wait for Gemini CLI's ten retries in an outage", async () => {
  const { rig, options, flags } = await rigFor("gemini", () => [{ status: 500, error: { code: 500, message: "No" } }]);
  const { body, transcript } = await rig.drive(flags, options);
  expect([body.turns[0].worker, body.quota.spent_slots, rig.requests.length], transcript).toEqual(["outage", 0, 2]);
});
