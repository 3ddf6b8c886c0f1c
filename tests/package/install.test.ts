// Installs a copy of the sources, so that this checkout's dist/ stays as other tests need it.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeDeclarations } from "../../scripts/declarations.js";
import { VERSION } from "../../src/system/version.js";
import { npmEnv } from "../support/npm.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const manifest = JSON.parse(readFileSync(join(REPO, "package.json"), "utf8"));
let scratch: string;

function run(cwd: string, program: string, ...args: string[]) {
  const env = npmEnv(scratch);
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8", timeout: 280_000 });
  expect(status, `${program} ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

beforeAll(() => {
  scratch = mkdtempSync(join(tmpdir(), "loopx-package-"));
  const source = join(scratch, "source");
  for (const name of [
    ...manifest.files,
    "src",
    "scripts",
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    ".npmrc",
    ".gitignore",
    "README.md",
    "LICENSE",
  ]) {
    if (name !== "dist" && existsSync(join(REPO, name)))
      cpSync(join(REPO, name), join(source, name), { recursive: true });
  }
  run(source, "git", "init", "--quiet");
  run(source, "git", "add", "--all");
  run(source, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "Copy");
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("the version in the source is the package's", () => {
  expect(VERSION).toBe(manifest.version);
});

const SPECS = {
  "a tarball": () => {
    const source = join(scratch, "source");
    // The install from git builds from nothing and packs the result, so this one packs the build that is at hand.
    cpSync(join(REPO, "dist"), join(source, "dist"), { recursive: true });
    if (!existsSync(join(source, "dist/types"))) writeDeclarations(REPO, join(source, "dist"));
    // npm 10 runs `prepare` even under --ignore-scripts. With this shell it does nothing.
    run(source, "npm", "pack", "--script-shell=true", "--pack-destination", scratch);
    return join(scratch, `loopx-${VERSION}.tgz`);
  },
  "a git URL": () => `git+${pathToFileURL(join(scratch, "source"))}`,
};

describe("installed from a tarball", () => installedFrom("a tarball"));
describe("installed from a git URL", SLOW, () => installedFrom("a git URL"));

function installedFrom(from: keyof typeof SPECS) {
  let app: string;
  let printed: string;

  beforeAll(() => {
    app = mkdtempSync(join(scratch, "app-"));
    writeFileSync(join(app, "package.json"), '{"private":true,"type":"module"}');
    printed = run(app, "npm", "install", "--foreground-scripts", "--allow-git=root", SPECS[from]());
  });

  test("it takes under 15 MB, and brings no other package", () => {
    expect(readdirSync(join(app, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["loopx"]);
    expect(Number.parseInt(run(app, "du", "-sk", "node_modules"), 10) * 1024).toBeLessThan(15_000_000);
  });

  test.runIf(from === "a tarball")("no package runs a script", () => {
    // npm announces each script that it runs as "> name@version event".
    expect(printed).not.toMatch(/^> /m);
    expect(readFileSync(join(app, "package-lock.json"), "utf8")).not.toContain("hasInstallScript");
  });

  function project() {
    const box = new Sandbox();
    const options = { cwd: box.dir, env: box.env(), encoding: "utf8" as const, stdio: "pipe" as const };
    const loopx = (...args: string[]) =>
      JSON.parse(execFileSync(join(app, "node_modules/.bin/loopx"), ["--json", ...args], options));
    loopx("start-goal", "--goal-text", "Write the report", "--check", "test -f report.txt");
    return { box, loopx, options };
  }

  test("it holds the build and its notices, and no sources", () => {
    const files = readdirSync(join(app, "node_modules/loopx"), { recursive: true });
    expect(files).toEqual(
      expect.arrayContaining(["LICENSE", "dist/NOTICES.txt", "dist/sbom.cdx.json", "dist/types/index.d.ts"]),
    );
    expect(files).not.toContain("src");
  });

  test("the command runs a turn", () => {
    const { box, loopx } = project();
    expect(loopx("quota", "should-run").decision).toBe("continue");
    loopx("todo", "claim");
    box.write("report.txt", "Done.\n");
    expect(loopx("todo", "complete").todo).toMatchObject({ status: "done", verified: true });
    expect(loopx("quota", "spend-slot").spent).toBe(1);
  });

  test("`loopx go` takes one sentence to a proved branch", () => {
    const box = new Sandbox();
    // The worker finds the installed command, and not this checkout's.
    rmSync(box.path("../bin/loopx"));
    const env = { PATH: `${join(app, "node_modules/.bin")}:${box.env().PATH}` };
    const worker = "sh -c 'echo Done > report.txt && loopx todo complete'";
    const night = box.sh(`loopx go --json Report --check "test -f report.txt" -- ${worker}`, { env });
    expect(night.status, night.stderr).toBe(11);
    expect(JSON.parse(night.stdout)).toMatchObject({
      reason: "confirm_closure",
      turns: [{ todo: { status: "done", verified: true } }],
    });
    expect(box.git("show", "loopx/report:report.txt")).toBe("Done");
  });

  test("the library runs a turn, and finds the bundles that it loads on demand", () => {
    const { loopx, options } = project();
    const token = `ghp_${"a1B2".repeat(9)}`;
    loopx("todo", "add", "Write it", "--check", "cat report.txt");
    writeFileSync(
      join(app, "turn.js"),
      `import { runTurn } from "loopx";
       console.log(JSON.stringify(await runTurn({ command: ["sh", "-c", "echo ${token} > report.txt"] })));`,
    );
    const result = JSON.parse(execFileSync(process.execPath, [join(app, "turn.js")], options));
    expect(result).toMatchObject({ turns_run: 1, turns: [{ todo: { status: "done", verified: true } }] });
    const blobs = run(options.cwd, "find", ".loopx", "-type", "f", "-exec", "cat", "{}", "+");
    expect(blobs).toContain("[masked]");
    expect(blobs).not.toContain(token);
  });

  test("its types check, also without Node's", () => {
    mkdirSync(join(app, "typed"));
    writeFileSync(
      join(app, "typed/use.ts"),
      `import { openProject, runTurn } from "loopx";
       export const turns: number = (await runTurn({ worker: async () => ({ outcome: "succeeded" }) })).turns_run;
       // @ts-expect-error
       await runTurn({ worker: async () => ({ outcome: "fine" }) });
       // @ts-expect-error
       await openProject().addTodo({ text: 1 });`,
    );
    const compilerOptions = { strict: true, noEmit: true, module: "NodeNext", target: "ES2022", types: [] };
    writeFileSync(join(app, "typed/tsconfig.json"), JSON.stringify({ compilerOptions }));
    expect(run(app, process.execPath, join(REPO, "node_modules/typescript/bin/tsc"), "-p", "typed")).toBe("");
  });
}
