import { spawn } from "node:child_process";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { createFileStore, FileStore } from "../../src/store/file/store.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { AUTHOR, commitsOf, count, increment } from "./records.js";

function project() {
  const box = new Sandbox({ git: false });
  const dir = box.path(".loopx");
  const script = box.path("../writer.mjs");
  createFileStore(dir, AUTHOR);
  buildSync({
    entryPoints: [join(REPO, "tests/store/writer.ts")],
    outfile: script,
    bundle: true,
    platform: "node",
    format: "esm",
    banner: {
      js: `import { createRequire } from "node:module"; const require = createRequire(import.meta.url), __filename = "writer";`,
    },
  });
  const acknowledged: string[] = [];

  function start(name: string, total: number, prelude = ":") {
    const args = ["-c", `${prelude}; exec "$@"`, "bash", process.execPath, script, dir, name, String(total)];
    const child = spawn("bash", args, { env: box.env(), stdio: ["ignore", "pipe", "pipe"] });
    let [stdout, stderr] = ["", ""];
    child.stdout.on("data", (data) => {
      stdout += data;
    });
    child.stderr.on("data", (data) => {
      stderr += data;
    });
    const writing = new Promise((resolve) => child.stdout.once("data", resolve).once("end", resolve));
    const done = new Promise((resolve) => child.on("close", resolve)).then((status) => {
      acknowledged.push(...stdout.split("\n").slice(0, -1));
      return { status, stderr };
    });
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await done;
    });
    return { child, writing, done };
  }

  /** Every acknowledged commit is there once, at the place its writer was told. Gives how many there are. */
  async function audit() {
    const store = new FileStore(dir);
    const ids = (await commitsOf(store)).slice(1).map(({ events }) => events[0]?.text);
    expect(new Set(ids).size).toBe(ids.length);
    expect(ids.map((id, index) => `${id} ${index + 1}`)).toEqual(expect.arrayContaining(acknowledged));
    expect(await count(store)).toBe(ids.length);
    expect([...(await store.read({ todos: "all" })).state.todos.keys()].sort()).toEqual(ids.sort());
    return ids.length;
  }
  return { dir, start, audit };
}

const CLEAN = { status: 0, stderr: "" };

test("six processes lose and double nothing", async () => {
  const { start, audit } = project();
  const ends = await Promise.all([..."abcdef"].map((name) => start(name, 25).done));
  expect(ends).toEqual(Array(6).fill(CLEAN));
  expect(await audit()).toBe(150);
});

test("writers that are killed lose nothing that was acknowledged", async () => {
  const { start, audit } = project();
  const steady = start("steady", 60);
  for (let round = 0; round < 6; round++) {
    const victim = start(`victim${round}`, 1000);
    await victim.writing;
    setTimeout(() => victim.child.kill("SIGKILL"), round * 3);
    expect((await victim.done).stderr).toBe("");
  }
  expect(await steady.done).toEqual(CLEAN);
  expect(await audit()).toBeGreaterThanOrEqual(66);
});

test("a writer that stalls between deciding and writing loses its lock, and decides again", async () => {
  const box = new Sandbox();
  box.goal();
  const store = new FileStore(box.path(".loopx"));
  const seen: number[] = [];
  await store.transact({}, AUTHOR, (state) => {
    if (seen.push(state.notes.size) === 1) box.ok(["note", "add", "Written meanwhile"]);
    return { result: null, state, events: [{ type: "tested", changes: [] }] };
  });
  expect(seen).toEqual([0, 1]);
  expect((await commitsOf(store)).filter(({ events }) => events[0]?.type === "tested")).toHaveLength(1);
});

test("a write cut short by a full disk is reported, and the next one succeeds", async () => {
  const { dir, start, audit } = project();
  const { status, stderr } = await start("limited", 100, "ulimit -f 16").done;
  expect(status).toBe(1);
  expect(stderr).toContain("The command was not recorded");
  const total = await audit();
  expect(await increment(new FileStore(dir))).toBe(total + 1);
});
