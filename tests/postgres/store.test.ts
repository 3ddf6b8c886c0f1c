import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createProject } from "../../src/store/postgres/create.js";
import { withoutPassword } from "../../src/store/postgres/remote.js";
import { PostgresStore } from "../../src/store/postgres/store.js";
import type { Environment } from "../../src/system/caller.js";
import { AUTHOR, count, increment, todo, write } from "../store/records.js";
import { storeSuite } from "../store/suite.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { scratchServer } from "./server.js";
import { lossyProxy, startPooler } from "./wires.js";

const certificates = mkdtempSync(join(tmpdir(), "loopx-tls-"));
afterAll(() => rmSync(certificates, { recursive: true }));
function certificate(name: string) {
  const [crt, key] = [join(certificates, `${name}.crt`), join(certificates, `${name}.key`)];
  const request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=db.test".split(" ");
  execFileSync("openssl", [...request, "-out", crt, "-keyout", key], { stdio: "ignore" });
  return { path: crt, files: { "server.crt": readFileSync(crt, "utf8"), "server.key": readFileSync(key, "utf8") } };
}
const [ours, another] = [certificate("ours"), certificate("another")];
const [server, secure] = await Promise.all([
  scratchServer(),
  scratchServer({ settings: { ssl: "on" }, files: ours.files }),
]);
const pooler = await startPooler(server);
afterAll(pooler.stop);

function open(url: string, project: string, env: Environment = {}) {
  const store = new PostgresStore({ url, project }, env);
  onTestFinished(() => store.close());
  return store;
}

async function fresh(url = server.url) {
  const store = open(url, `it's \\ ${randomUUID()}`);
  await createProject(store.database, store.project, AUTHOR);
  return store;
}

for (const [name, url] of Object.entries({ PostgreSQL: server.url, "pooled PostgreSQL": pooler.url })) {
  storeSuite(name, async () => {
    const { project } = await fresh(url);
    return () => new PostgresStore({ url, project }, {});
  });
}

describe("the schema", () => {
  test("is made once by clients that race, and a newer one is refused", async () => {
    const url = await server.createDatabase();
    const store = open(url, "p");
    await expect(store.read()).rejects.toMatchObject({ code: "not_connected" });
    const made = await Promise.all(
      Array.from({ length: 6 }, () => createProject(open(url, "p").database, "p", AUTHOR)),
    );
    expect(made.filter(Boolean)).toHaveLength(1);
    expect(await increment(store)).toBe(1);
    await expect(increment(open(url, "other"))).rejects.toMatchObject({ code: "not_connected" });
    await store.database.transaction((query) => query("UPDATE loopx.version SET version = version + 1"));
    for (const call of [() => store.read(), () => increment(store), () => createProject(store.database, "q", AUTHOR)])
      await expect(call()).rejects.toMatchObject({ code: "newer_format" });
  });

  test("a moved project refuses reads and writes, and names its new place", async () => {
    const store = await fresh();
    await server.query("UPDATE loopx.projects SET moved_to = 'elsewhere' WHERE name = $1", [store.project]);
    for (const call of [() => store.read(), () => increment(store), () => store.putBlob("")])
      await expect(call()).rejects.toMatchObject({
        code: "store_moved",
        message: expect.stringContaining("elsewhere"),
      });
  });

  test("a client that remembers the state sees what a new one sees, in the same order", async () => {
    const store = await fresh();
    const watcher = open(server.url, store.project);
    for (const changes of [[todo("b"), todo("\0\ud800"), todo("a")], [todo("b", { status: "done" })], [todo("b")]]) {
      await write(store, changes);
      const views = [store, watcher, open(server.url, store.project)].map(async (each) => [
        ...(await each.read()).state.todos,
      ]);
      for (const view of views) expect(await view).toEqual(await views[0]);
    }
  });
});

describe("faults", () => {
  test("the client's clock decides nothing", async () => {
    const store = await fresh();
    const before = Date.now();
    vi.useFakeTimers({ toFake: ["Date"], now: 0 });
    onTestFinished(() => void vi.useRealTimers());
    expect((await store.read()).now).toBeGreaterThanOrEqual(before);
    expect((await write(store, [])).now).toBeGreaterThanOrEqual(before);
  });

  test.each(["answer", "request"] as const)("a commit whose %s was lost happens once", async (lose) => {
    const direct = await fresh();
    const { url, plan } = await lossyProxy(server);
    plan.lose = lose;
    expect(await increment(open(url, direct.project))).toBe(1);
    expect([plan.cuts, await count(direct)]).toEqual([1, 1]);
  });

  test("a lost answer that cannot be looked up is reported as unknown", async () => {
    const direct = await fresh();
    const { url, plan } = await lossyProxy(server);
    Object.assign(plan, { lose: "answer", staysDown: true });
    await expect(increment(open(url, direct.project))).rejects.toMatchObject({ code: "commit_unknown" });
    expect(await count(direct)).toBe(1);
  });

  test("a client stopped inside a transaction is passed, and decides again when it wakes", async () => {
    const store = await fresh();
    const script = `
      import { writeSync } from "node:fs";
      import { PostgresStore } from "./src/store/postgres/store.ts";
      import { AUTHOR, outcome } from "./tests/store/records.ts";
      let calls = 0;
      await new PostgresStore(JSON.parse(process.env.REMOTE), {}).transact({}, AUTHOR, (state) => {
        if (calls++ === 0) writeSync(1, "holding"), process.kill(process.pid, "SIGSTOP");
        const value = (state.counters.get("count")?.value ?? 0) + 10;
        return outcome(state, null, [{ put: "counters", value: { id: "count", value } }]);
      });`;
    const child = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
      cwd: REPO,
      env: { REMOTE: JSON.stringify({ url: server.url, project: store.project }) },
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child.stdout, "data");
    expect(await increment(store)).toBe(1);
    child.kill("SIGCONT");
    expect(await once(child, "exit")).toEqual([0, null]);
    expect(await count(store)).toBe(11);
  });

  test("a long-lived client waits out a crash of the server", async () => {
    const store = await fresh(secure.url);
    await increment(store);
    await secure.halt("immediate");
    const [value] = await Promise.all([increment(store), secure.restart()]);
    expect(value).toBe(2);
  });
});

describe("connection settings", () => {
  const encrypted = (url: string, env?: Environment) =>
    open(url, "p", env).database.use(
      async (query) => (await query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))[0]?.ssl === "t",
    );
  const named = `${secure.url.replace(secure.host, "db.test")}?hostaddr=${secure.host}`;

  test.each([
    ["by default", "", true],
    ["disable", "sslmode=disable", false],
    ["allow", "sslmode=allow", false],
    ["require", "sslmode=require&channel_binding=require", true],
    ["verify-ca", `sslmode=verify-ca&sslrootcert=${ours.path}`, true],
    ["prefer with another authority", `sslrootcert=${another.path}`, false],
  ])("TLS: %s", async (_, options, expected) => {
    expect(await encrypted(`${secure.url}?${options}`)).toBe(expected);
  });

  test("TLS that cannot be had as asked is refused", async () => {
    expect(await encrypted(named, { PGSSLMODE: "verify-full", PGSSLROOTCERT: ours.path })).toBe(true);
    for (const [url, cause] of [
      [`${server.url}?sslmode=require`, /does not support SSL/],
      [`${server.url}?channel_binding=require`, /did not bind/],
      [`${secure.url}?sslmode=verify-full&sslrootcert=${ours.path}`, /does not match/],
      [`${secure.url}?sslmode=require&sslrootcert=${another.path}`, /self.signed/],
      [`${secure.url}?sslmode=verify-ca`, /needs sslrootcert/],
      [`${named}&sslrootcert=system`, /self.signed/],
      [`${secure.url}?sslmod=require`, /unknown option/],
    ] as const)
      await expect(encrypted(url)).rejects.toThrow(cause);
  });

  test("a login that fails is reported as that, with TLS and without", async () => {
    for (const { url, password } of [server, secure])
      await expect(encrypted(url.replace(password, "wrong"))).rejects.toThrow("password authentication failed");
  });

  test("the options are the session's, not the process's", async () => {
    vi.stubEnv("PGOPTIONS", "-c work_mem=77MB");
    onTestFinished(() => void vi.unstubAllEnvs());
    const workMem = async (env: Environment) =>
      (await open(server.url, "p", env).database.use((query) => query("SHOW work_mem")))[0]?.work_mem;
    expect([await workMem({}), await workMem({ PGOPTIONS: "-c work_mem=9MB" })]).toEqual(["4MB", "9MB"]);
  });

  test("PG* variables and ~/.pgpass fill in what the URL leaves out", async () => {
    const { folder, host, port, user, password, database } = server;
    const env = { PGHOST: folder, PGPORT: String(port), PGUSER: user, PGDATABASE: database, PGPASSWORD: password };
    expect(await encrypted("postgres://", env)).toBe(false);
    expect(await encrypted(server.url, { PGPASSWORD: "wrong", PGUSER: "wrong" })).toBe(false);
    const box = new Sandbox({ git: false });
    const bare = withoutPassword(server.url);
    await expect(encrypted(bare, box.env())).rejects.toThrow("a password is needed");
    box.write("../home/.pgpass", `other:*:*:*:wrong\n${host}:${port}:*:${user}:\\${password}\n`, 0o600);
    expect(await encrypted(bare, box.env())).toBe(false);
  });
});

describe("the command line", () => {
  test("fresh checkouts share a project, and stay clean", async () => {
    const { project } = await fresh();
    const [first, second] = [new Sandbox(), new Sandbox()];
    const env = { LOOPX_STORE: server.url, LOOPX_STORE_PROJECT: project };
    expect(first.run(["start-goal", "--goal-text", "Share the work"], { env })).toMatchObject({ status: 0 });
    second.write(".loopx/store.json", JSON.stringify({ store: withoutPassword(server.url), project }));
    expect(second.run(["status"], { env: { PGPASSWORD: server.password } }).stdout).toContain("Share the work");
    for (const box of [first, second]) {
      expect(box.git("status", "--porcelain")).toBe("");
      expect(existsSync(box.path(".loopx/journal.jsonl"))).toBe(false);
    }
  });

  test("a store that cannot be used is never replaced by local state, and no password is shown", async () => {
    const box = new Sandbox();
    box.run(["start-goal", "--goal-text", "Local"]);
    const withPassword = (password: string) => server.url.replace(server.password, password);
    for (const [url, status, cause] of [
      [withPassword("hunter22"), 1, "password authentication failed"],
      [`${withoutPassword(server.url)}?password=hunter22`, 1, "password authentication failed"],
      [`${withPassword("hunter22")}?host=${box.scratch}`, 1, "ENOENT"],
      [withPassword("1/hunter22"), 2, "Percent-encode"],
      [withPassword("hunter22").replace("postgres:", "mysql:"), 2, "must be a URL"],
    ] as const) {
      const result = box.run(["status"], { env: { LOOPX_STORE: url } });
      expect(result).toMatchObject({ status, stderr: expect.stringContaining(cause) });
      expect(result.stdout + result.stderr).not.toMatch(/hunter22|Local/);
    }
  });
});
