import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPO } from "../support/sandbox.js";

test.each([
  ["cli.cjs", ["loadClient", "loadHooks", "loadLayout", "loadPresets", "loadWatch"]],
  ["cli-todo.cjs", ["loadWatch"]],
  ["cli-quota.cjs", ["loadWatch"]],
  ["cli-hook.cjs", ["loadHooks", "loadWatch"]],
  ["cli-doctor.cjs", ["loadLayout"]],
])("%s holds only the parts of hosts and workflows that it asks for", (name, parts) => {
  const code = readFileSync(join(REPO, "dist", name), "utf8");
  expect([...new Set(code.match(/load(Client|Hooks|Layout|Presets|Watch)\b/g))].sort()).toEqual(parts);
});

test("loading the PostgreSQL driver does not load fetch", () => {
  const script = 'require("./dist/postgres.cjs"); process.moduleLoadList.join()';
  const loaded = execFileSync(process.execPath, ["-p", script], { cwd: REPO, env: {}, encoding: "utf8" });
  expect([loaded.includes("crypto"), loaded.includes("undici")]).toEqual([true, false]);
});
