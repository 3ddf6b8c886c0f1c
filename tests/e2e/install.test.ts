import { chmodSync, existsSync, lstatSync, rmSync, statSync, symlinkSync } from "node:fs";
import { parse } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { INSTALLABLE_HOSTS, layoutOf } from "../../src/hosts/hosts.js";
import { PRE_APPROVED } from "../../src/hosts/install/instructions.js";
import type { Part } from "../../src/hosts/install/part.js";
import { Sandbox } from "../support/sandbox.js";

const SETTINGS = ".claude/settings.json";
const SKILL = ".claude/skills/loopx/SKILL.md";

const layouts = await Promise.all(INSTALLABLE_HOSTS.map(layoutOf));
const partAt = (path: string) => layouts.flatMap(({ parts }) => parts).find((part) => part.path === path) as Part;

test("every host installs once, and uninstall leaves no file or folder", async () => {
  const box = new Sandbox();
  for (const host of INSTALLABLE_HOSTS) {
    expect(box.ok(["install", host]).files).toHaveLength((await layoutOf(host)).parts.length);
    expect(box.ok(["install", host]).files).toEqual([]);
  }
  expect(JSON.parse(box.read(".mcp.json")).mcpServers.loopx).toEqual({ command: "loopx", args: ["mcp"] });
  expect(parseToml(box.read(".codex/config.toml"))).toEqual({
    mcp_servers: { loopx: { command: "loopx", args: ["mcp"] } },
  });
  expect(box.ok(["uninstall"]).hosts).toEqual(INSTALLABLE_HOSTS);
  expect(box.sh("LC_ALL=C ls -A").stdout).toBe(".git\n.loopx\nREADME.md\n");
});

test.each([
  [SETTINGS, '{"model":"a"}'],
  [SETTINGS, '\uFEFF{\r\n\t"model": "a", // why\r\n\t"hooks": { }\r\n}\r\n'],
  [SETTINGS, '{\n    "model": "a",\n    "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]},\n}\n'],
  [SETTINGS, '{\n  "hooks": {\n    "Stop": []\n  },\n  "model": "a" // last\n}'],
  [SETTINGS, '{\n  "model": "a" // the "fast" one\n}\n'],
  [".mcp.json", '{ "model": "a", "mcpServers": { "loopx": { "command": "mine" } } }'],
  [".cursor/hooks.json", '{\n  "version": 1,\n  "model": "a"\n}\n'],
  [".cursor/hooks.json", '{\n  "model": "a"\n}\n'],
  ["AGENTS.md", '# Rules\r\n\r\nUse "a".'],
  ["AGENTS.md", 'Use "a".\n\n'],
  [".codex/config.toml", 'model = "a" # mine\n\n[mcp_servers.other]\ncommand = "x"\n'],
  [".codex/config.toml", 'model = "a"'],
])("%s keeps its bytes and a later edit: %j", async (path, original) => {
  const part = partAt(path);
  const merged = await part.add(original);
  expect(await part.add(merged)).toBe(merged);
  for (const sign of part.signs) expect(merged).toContain(sign);
  const edit = (text: string) => text.replace('"a"', '"edited"');
  expect(await part.remove(edit(merged), original)).toBe(edit(original));
});

test("what the user added after the install outlives it, also in files that loopx created", () => {
  const box = new Sandbox();
  box.ok(["install", "codex"]);
  const { hooks } = JSON.parse(box.read(".codex/hooks.json"));
  hooks.Stop[0].hooks.push({ command: "say done" });
  box.write(".codex/hooks.json", JSON.stringify({ hooks }));
  box.write(".codex/config.toml", `${box.read(".codex/config.toml")}enabled = true\n\n# Mine\n[tui]\nx = 1\n`);
  box.write("AGENTS.md", `${box.read("AGENTS.md")}Be brief.\n`);
  box.ok(["install", "codex"]);
  box.ok(["uninstall", "codex"]);
  expect(box.read(".codex/hooks.json")).toBe('{"hooks":{"Stop":[{"hooks":[{"command":"say done"}]}]}}');
  expect(box.read(".codex/config.toml").trimStart()).toBe("# Mine\n[tui]\nx = 1\n");
  expect(box.read("AGENTS.md")).toBe("Be brief.\n");
});

test("a link and its mode survive, and a clone can uninstall", () => {
  const box = new Sandbox();
  box.write("CLAUDE.md", "Rules.\n");
  chmodSync(box.path("CLAUDE.md"), 0o640);
  symlinkSync("CLAUDE.md", box.path("AGENTS.md"));
  box.ok(["install", "codex"]);
  expect(lstatSync(box.path("AGENTS.md")).isSymbolicLink()).toBe(true);
  expect(statSync(box.path("CLAUDE.md")).mode & 0o777).toBe(0o640);
  box.commit();
  box.git("clone", "--quiet", ".", "../clone");
  box.ok(["uninstall", "codex"], { cwd: "../clone" });
  expect(box.read("../clone/AGENTS.md")).toBe("Rules.\n");
  expect(box.sh("LC_ALL=C ls -A ../clone").stdout).toBe(".git\nAGENTS.md\nCLAUDE.md\nREADME.md\n");
});

test.each([
  ["claude", SETTINGS, '{\n"a": }', "line 2"],
  ["claude", SETTINGS, '{"hooks": []}', 'an object at "hooks"'],
  ["claude", SETTINGS, '{"hooks": {}, "hooks": {}}', "twice"],
  ["claude", SKILL, "My own skill.", "not written by loopx"],
  ["codex", ".codex/config.toml", "model = ", "not valid TOML"],
  ["codex", "AGENTS.md", "<!-- loopx:begin -->\nMine.", "loopx:end"],
  ["codex", "AGENTS.md", Buffer.from("café", "latin1"), "not UTF-8"],
])("install %s refuses a broken %s and changes nothing", (host, path, content, why) => {
  const box = new Sandbox();
  box.write(path, content);
  box.commit();
  expect(box.fails(1, "bad_settings", ["install", host]).message).toContain(why);
  expect(box.git("status", "--porcelain", "--ignored")).toBe("");
});

test("a dry run writes nothing, and its diff applies", () => {
  const box = new Sandbox();
  box.write(SETTINGS, '{\n  "model": "a"\n}\n');
  const { diff } = box.ok(["install", "claude", "--dry-run"]);
  expect([".loopx", SKILL].some((path) => existsSync(box.path(path)))).toBe(false);
  expect(box.sh("git apply", { input: diff }).status).toBe(0);
  expect(Object.keys(parse(box.read(SETTINGS)).hooks)).toEqual(["SessionStart", "Stop"]);
  expect(box.ok(["install", "claude"]).files).toEqual([]);
});

test("doctor sees a damaged installation, and refresh-state rewrites the views", () => {
  const box = new Sandbox();
  const check = () => box.ok(["doctor"]).checks.find(({ name }: { name: string }) => name === "claude");
  box.ok(["install", "claude"]);
  const skill = box.read(SKILL);
  box.write(SKILL, `${skill}More.`);
  expect(check()).toMatchObject({ status: "warn", hint: "loopx install claude" });
  expect(box.ok(["refresh-state"]).files).toContain(box.path(SKILL));
  expect([box.read(SKILL), check().status]).toEqual([skill, "ok"]);
  rmSync(box.path(SETTINGS));
  expect(check().message).toContain(SETTINGS);
});

test("no pre-approved command takes a command of its own", async () => {
  const { CATALOG } = await import("../../src/cli/catalog.js");
  for (const name of PRE_APPROVED.filter((words) => words.endsWith(" *")).map((words) => words.slice(0, -2))) {
    const loaded = await CATALOG.find(({ word }) => word === name.split(" ")[0])?.load();
    const command = loaded?.commands.find((candidate) => candidate.name === name);
    expect(command, name).toBeDefined();
    const usage = [...Object.keys(command?.flags ?? {}), ...Object.values(command?.args ?? {})];
    expect(usage.join(" "), name).not.toMatch(/command|url/);
  }
});
