import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { sortAllowances } from "../../src/hosts/allowances.js";
import { readHookCall } from "../../src/hosts/hooks/call.js";
import { HOST_NAMES, HOSTS } from "../../src/hosts/hosts.js";
import { identify, withoutCaller } from "../../src/hosts/identity.js";
import { REPO } from "../support/sandbox.js";

const SESSION = "aaaaaaaa-0000-bbbbbbbb";

test("no code outside src/hosts names a host", async () => {
  // The Python LoopX has a host's name in some of its flags, fields and folders, which loopx has to read as they are.
  const exempt = /^(hosts|importers.python|cli.python-dialect)\b|^cli.words\.ts$/;
  const { outputFiles } = await build({
    absWorkingDir: join(REPO, "src"),
    entryPoints: readdirSync(join(REPO, "src"), { recursive: true, encoding: "utf8" }).filter(
      (path) => /(?<!\.d)\.tsx?$/.test(path) && !exempt.test(path),
    ),
    outdir: "unwritten",
    write: false,
    // Minifying removes comments and local names, and the pattern leaves out properties such as a page's `cursor`.
    minify: true,
  });
  // "github-copilot" is where editors keep a token.
  const named = new RegExp(`(?<![.\\w]|github-)(${HOST_NAMES.join("|")})(?![a-z:])`, "i");
  expect(outputFiles.length).toBeGreaterThan(100);
  expect(outputFiles.filter(({ text }) => named.test(text)).map(({ path }) => relative(REPO, path))).toEqual([]);
});

test("a descriptor imports nothing until it is asked for a part", async () => {
  const { metafile } = await build({
    absWorkingDir: REPO,
    entryPoints: HOST_NAMES.map((name) => `src/hosts/${name}/host.ts`),
    outdir: "unwritten",
    write: false,
    metafile: true,
    format: "esm",
  });
  const kinds = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ kind }) => kind));
  expect([...new Set(kinds)]).toEqual(["dynamic-import"]);
});

test("the host with the higher precedence is the caller, and a child keeps only the sandbox's variables", () => {
  const env = { CLAUDE_CODE_SESSION_ID: SESSION, CURSOR_AGENT: "1", AI_AGENT: "1" };
  const nested = { ...env, CODEX_THREAD_ID: SESSION, CODEX_SANDBOX: "seatbelt" };
  expect(identify(env).id).toBe("claude-aaaaaaaa");
  expect(identify(nested).id).toBe("codex-bbbbbbbb");
  expect(withoutCaller(nested)).toEqual({ CODEX_SANDBOX: "seatbelt" });
});

test.each([
  ["cursor-aaaaaaaa", { session_id: SESSION, cursor_version: "1" }, SESSION],
  ["claude-aaaaaaaa", { session_id: SESSION }, SESSION],
  ["codex-bbbbbbbb", { session_id: SESSION }, "another session"],
])("a hook call goes to the host with the strongest sign: %s", async (agentId, payload, variable) => {
  const call = await readHookCall(JSON.stringify(payload), { CLAUDE_CODE_SESSION_ID: variable });
  expect(call.agentId).toBe(agentId);
});

test("any host's shell rule is a command, and another host's tool is left out", () => {
  expect(sortAllowances(HOSTS.codex, ["Bash", "Bash(git diff:*)", "Shell(ls)", "WebFetch", "network"])).toEqual({
    commands: ["*", "git diff *", "ls"],
    tools: ["network"],
  });
});
