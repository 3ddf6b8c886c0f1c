import { existsSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { type CallOptions, Sandbox } from "../support/sandbox.js";
import { testOn } from "../support/systems.js";

const PATIENCE = { timeout: 20_000, interval: 20 };

interface Reply {
  status?: number;
  headers: object;
  body: ReturnType<typeof JSON.parse>;
}

function project() {
  const box = new Sandbox();
  box.goal();
  return box;
}

async function launch(box: Sandbox, options?: CallOptions, flags = ["--no-open"]) {
  const server = box.start(["dashboard", "--json", ...flags], options);
  await vi.waitFor(() => expect(server.output.stdout).toContain("\n"), PATIENCE);
  const url = new URL(JSON.parse(server.output.stdout).url);
  // fetch would neither send another Host nor leave a path as it is.
  const call = (path: string, headers: Record<string, string> = {}, body?: string) =>
    new Promise<Reply>((resolve, reject) => {
      const options = {
        path,
        method: body === undefined ? "GET" : "POST",
        headers: { authorization: `Bearer ${url.hash.slice(1)}`, ...headers },
      };
      request(url.origin, options, async (response) => {
        const { statusCode: status, headers } = response;
        const raw = await text(response);
        resolve({ status, headers, body: headers["content-type"]?.includes("json") ? JSON.parse(raw) : raw });
      })
        .on("error", reject)
        .end(body);
    });
  const get = async (path: string) => (await call(`/api/${path}`)).body;
  const act = (action: string, input: unknown) => call("/api/action", {}, JSON.stringify({ action, input }));
  return { ...server, url, call, get, act };
}

const refusal = ({ status, body }: Reply) => `${status} ${body.error?.code}`;

test("a question comes with what was tried, and the page's answer unblocks its todo", async () => {
  const box = project();
  const id = box.add("Fix the export", "--check", "echo column missing; exit 1");
  box.ok(["todo", "claim", id], { agent: "ada" });
  box.json(["todo", "complete", id], { agent: "ada" });
  box.json(["todo", "release", id], { agent: "ada" });
  const gateId = box.ok(["gate", "ask", "Drop the column?", "--blocks", id]).gate.id;
  const { get, act } = await launch(box);

  const { questions, columns, read_only } = await get("overview");
  expect(read_only).toBe(false);
  expect(questions).toMatchObject([{ gate: { id: gateId }, todos: [{ id }], turns: [{ agent_id: "ada" }] }]);
  expect(questions[0].failure_output).toContain("column missing");
  expect(columns.filter((column: { total: number }) => column.total > 0)).toMatchObject([
    { name: "blocking", todos: [{ id }] },
  ]);
  expect((await get(`todo?id=${id}`)).blockers).toHaveLength(1);

  expect((await act("approveGate", { gateId })).body.gate.status).toBe("approved");
  expect(box.json(["quota", "should-run"]).body.should_run).toBe(true);
  expect((await act("rejectGate", { gateId })).status).toBe(409);
});

test("columns are cut to the limit, and activity lists finished work newest first", async () => {
  const box = project();
  const ids = ["One", "Two", "Three", "Four"].map((name) => box.add(name, "--check", "true"));
  for (const id of ids.slice(0, 2)) {
    box.ok(["todo", "claim", id]);
    box.ok(["todo", "complete", id]);
  }
  const { get } = await launch(box);
  expect((await get("overview?limit=1")).columns[0]).toMatchObject({ total: 2, todos: [{ id: ids[2] }] });
  expect(await get("graph")).toMatchObject({
    nodes: expect.arrayContaining([expect.objectContaining({ id: ids[3] })]),
  });
  expect(await get("activity")).toMatchObject({
    done: { total: 2, todos: [{ id: ids[1], verified: true }, { id: ids[0] }] },
    turns: [{ todo_id: ids[1] }, { todo_id: ids[0] }],
  });
});

test("the long poll answers for a commit, and for a lease that runs out", async () => {
  const box = project();
  const { get } = await launch(box);
  const { version } = await get("overview");
  const waiting = get(`changes?since=${version}`);
  expect(await Promise.race([waiting, new Promise((done) => setTimeout(done, 400, "held"))])).toBe("held");
  const id = box.add("New work");
  expect((await waiting).version).toBe((await get("overview")).version);
  expect((await waiting).version).not.toBe(version);

  box.ok(["todo", "claim", id, "--ttl", "3s"], { agent: "ada" });
  const claimed = await get("overview");
  expect(claimed.open_turns).toHaveLength(1);
  expect((await get(`changes?since=${claimed.version}`)).version).not.toBe(claimed.version);
  expect((await get("overview")).open_turns).toEqual([]);
});

test("only its own page, with the secret, is answered, and bad input changes nothing", async () => {
  const box = project();
  const { call, act, url } = await launch(box);
  const journal = box.read(".loopx/journal.jsonl");
  const add = JSON.stringify({ action: "addTodo", input: { text: "Unwanted" } });
  expect(refusal(await call("/api/overview", { authorization: "" }))).toBe("401 unauthorized");
  expect(refusal(await call("/api/action", { authorization: "Bearer wrong" }, add))).toBe("401 unauthorized");
  expect(refusal(await call("/", { host: `other.test:${url.port}` }))).toBe("403 foreign_host");
  for (const origin of ["http://other.test", "null", "http://127.0.0.1:1"])
    expect(refusal(await call("/api/action", { origin }, add))).toBe("403 foreign_origin");
  for (const path of ["/README.md", "/../README.md", "/.loopx/journal.jsonl", "/api/action"])
    expect(refusal(await call(path))).toBe("404 not_found");
  expect(refusal(await call(`/api/overview?project=${box.scratch}`))).toBe("404 unknown_project");
  for (const view of ["overview", "activity", "graph"])
    expect(refusal(await call(`/api/${view}?goal=none`))).toBe("404 unknown_id");
  expect(refusal(await call("/api/overview?limit=-1"))).toBe("400 usage");
  for (const body of ["{", "null", "[]"]) expect(refusal(await call("/api/action", {}, body))).toBe("400 usage");
  expect(refusal(await act("constructor", {}))).toBe("400 usage");
  expect(refusal(await act("pauseGoal", null))).toBe("400 usage");
  expect(refusal(await act("addTodo", { text: "x".repeat(300_000) }))).toBe("413 limit_exceeded");
  expect(box.read(".loopx/journal.jsonl")).toBe(journal);

  expect((await call("/", { authorization: "" })).headers).toMatchObject({
    "content-security-policy": expect.stringContaining("default-src 'none'"),
  });
  expect((await call("/api/action", { origin: url.origin }, add)).status).toBe(200);
});

test("an agent's dashboard is read-only", async () => {
  const box = project();
  const { get, act } = await launch(box, { agent: "ada" });
  expect((await get("overview")).read_only).toBe(true);
  expect(refusal(await act("addTodo", { text: "More" }))).toBe("403 read_only");
});

test("another of the user's projects can be shown and changed", async () => {
  const box = project();
  box.write("../second/README.md", "Another project.\n");
  box.ok(["start-goal", "--goal-text", "Second goal"], { cwd: "../second" });
  const { get, call } = await launch(box);
  const root = box.path("../second");
  expect((await get("overview")).projects).toContainEqual({ root, name: "second" });
  await call(`/api/action?project=${root}`, {}, JSON.stringify({ action: "pauseGoal", input: {} }));
  expect((await get(`overview?project=${root}`)).decision.reason).toBe("goal_paused");
  expect((await get("overview")).decision.reason).not.toBe("goal_paused");
});

testOn("linux")("the browser is given a private file, which goes with the server", async () => {
  const box = project();
  box.write("../bin/xdg-open", '#!/bin/sh\necho "$@" > "$SCRATCH/opened"\n', 0o755);
  const { url, child, done } = await launch(box, {}, []);
  await vi.waitFor(() => expect(box.tally("opened")).toBe(1), PATIENCE);
  expect(box.read("../opened")).not.toContain(url.hash.slice(1));
  const file = fileURLToPath(box.read("../opened").trim());
  expect(readFileSync(file, "utf8")).toContain(url.href);
  expect([statSync(file).mode & 0o077, statSync(dirname(file)).mode & 0o077]).toEqual([0, 0]);

  box.fails(1, "port_in_use", ["dashboard", "--no-open", "--port", url.port]);
  child.kill("SIGINT");
  expect((await done).status).toBe(0);
  expect(existsSync(file)).toBe(false);
});

testOn("linux", "macos")("a read that is in progress ends before the dashboard does", async () => {
  const box = project();
  const id = box.add("Write the notes");
  box.ok(["todo", "claim", id], { agent: "ada" });
  box.write("notes.txt", "Notes\n");
  box.ok(["todo", "complete", id, "--evidence", "Written"], { agent: "ada" });
  const { get, child, done } = await launch(box);
  const slowly = '[ -f "$SCRATCH/began" ] || { echo > "$SCRATCH/began"; sleep 0.5; echo > "$SCRATCH/ended"; }';
  box.write("../bin/git", `#!/bin/sh\n${slowly}\nexec ${box.sh("command -v git").stdout.trim()} "$@"\n`, 0o755);
  get(`diff?id=${id}`).catch(() => {});
  await vi.waitFor(() => expect(box.tally("began")).toBe(1), PATIENCE);
  child.kill("SIGTERM");
  expect([(await done).status, box.tally("ended")]).toEqual([0, 1]);
});

test("it does not start without a project, or on a port that cannot exist", () => {
  const box = new Sandbox();
  box.fails(1, "not_connected", ["dashboard", "--no-open"]);
  box.fails(2, "usage", ["dashboard", "--no-open", "--port", "70000"]);
});

test("an approval covers only the question that the page showed", async () => {
  const box = project();
  const id = box.add("Deploy to staging", "--needs-approval", "deploy");
  const { act } = await launch(box);
  const asked = () => {
    const [{ id: gateId, question }] = box.ok(["gate", "list"]).gates;
    return { gateId, question };
  };
  const shown = asked();
  box.ok(["todo", "edit", id, "Deploy to production"], { agent: "ada" });
  expect((await act("approveGate", shown)).body.error.code).toBe("gate_changed");
  expect((await act("approveGate", asked())).body.gate.status).toBe("approved");
});
