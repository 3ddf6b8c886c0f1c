import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { readManifest } from "../../src/extensions/manifest.js";
import { GitHub, type WorkflowRun } from "../support/github.js";
import { REPO, Sandbox } from "../support/sandbox.js";

const OPENING = { branch: "fix/a", base: "main", title: "Fix {it}", body: "Fixes the export" };
const GREEN = [{ name: "test", conclusion: "success" }];

const DIGESTS = {
  github: "31025c21f2641409c972eead6a57d588038fc463a1fcfb3fbc70eec5101c5c6a",
  mail: "4d341af1537013254af90e5fb0e8607e1e3032d97edc96e6dd3d363df37545c9",
  calendar: "fe4a82395e9e210ba0fb9caf7363c8d603d29d64df9f5cf309956bfb56030c07",
};

async function setUp() {
  const box = new Sandbox();
  const github = await GitHub.start(box);
  box.goal();
  box.ok(["extension", "grant", "github"]);
  const push = () => {
    box.commit();
    box.git("push", "--quiet", "origin", "HEAD:refs/heads/fix/a");
    return github.headOf("fix/a");
  };
  const run = async (args: string[], input: object, env = {}) => {
    const flags = ["--input", JSON.stringify({ repo: github.repo, ...input })];
    return JSON.parse((await box.ask(["--json", ...args, ...flags], { env: { ...github.env, ...env } })).stdout);
  };
  const call = (name: string, input: object, env = {}) => run(["extension", "call", `github.${name}`], input, env);
  return {
    box,
    github,
    push,
    head: push(),
    call,
    /** Opens a turn on a todo that a person has granted these authorities. */
    approve(...authorities: string[]) {
      const todo = box.add("Publish the fix");
      for (const authority of authorities) {
        const { gate } = box.ok(["gate", "ask", `May it ${authority}?`, "--blocks", todo, "--grants", authority]);
        box.ok(["gate", "approve", gate.id]);
      }
      box.ok(["todo", "claim", todo]);
    },
    pull: async () => {
      const { data, error } = await call("pull", { branch: "fix/a" });
      expect(error).toBeUndefined();
      return data;
    },
    effect: (name: string, input: object, key = name, ...flags: string[]) =>
      run(["effect", "run", "--key", key, "--provider", `github.${name}`, ...flags], input),
    writes: () => github.requests.filter(({ method }) => method !== "GET").length,
  };
}

test("an issue comes with every page of comments, and is read again through ETags", async () => {
  const { github, call } = await setUp();
  const comments = ["a", "b", "c", "d"].map((body) => ({ author: "reporter", body }));
  github.issues.set(7, { title: "Export fails", comments });
  github.pageSize = 2;
  const { data } = await call("issue", { number: 7 });
  expect(data).toMatchObject({ number: 7, title: "Export fails", body: "", default_branch: "main", comments });
  github.requests.length = 0;
  comments.push({ author: "reporter", body: "e" });
  expect((await call("issue", { number: 7 })).data.comments).toEqual(comments);
  expect(github.requests.map(({ status }) => status)).toEqual([304, 304, 304, 304, 200]);
});

test("bad input is refused before any request, and GitHub's refusals are passed on", async () => {
  const { github, call } = await setUp();
  expect((await call("issue", { repo: "acme/..", number: 1 })).error.message).toContain("owner/name");
  expect(github.requests).toEqual([]);
  expect((await call("issue", { number: 1 })).error.message).toContain("404");
  expect((await call("issue", { number: 1 }, { GITHUB_TOKEN: "" })).error.message).toContain("GH_TOKEN is set");
});

test("no checks is not green, and red checks carry their logs", async () => {
  const { github, head, pull } = await setUp();
  expect(await pull()).toMatchObject({ found: false, retry_at: null });
  const number = github.open("fix/a");
  expect(await pull()).toMatchObject({ found: true, number, state: "open", head, checks: "none", review: "none" });
  github.pageSize = 1;
  github.setChecks(head, [...GREEN, { name: "lint" }]);
  expect((await pull()).checks).toBe("pending");
  const log = "2024-01-01T00:00:00.1Z \u001b[31mexpected 2\u001b[0m\n##[error]exit 1\nCleaning up";
  github.setChecks(head, [
    ...GREEN,
    { name: "unit", conclusion: "failure", log },
    { name: "slow", conclusion: "timed_out", summary: "Too slow" },
  ]);
  github.setStatuses(head, [{ context: "deploy", state: "error", description: "No space" }]);
  expect(await pull()).toMatchObject({
    checks: "failure",
    failures: [
      { name: "unit", log: "expected 2\n##[error]exit 1" },
      { name: "slow", log: "Too slow" },
      { name: "deploy", log: "No space" },
    ],
  });
});

test("a push in the middle of a read makes a green and an approval stale", async () => {
  const { github, head, push, pull } = await setUp();
  github.review(github.open("fix/a"), { author: "one", state: "APPROVED" });
  github.setChecks(head, GREEN);
  expect(await pull()).toMatchObject({ head, checks: "success", review: "approved" });
  let next = "";
  github.onRequest = (_, path) => {
    if (path.endsWith("/check-runs")) next ||= push();
  };
  const state = await pull();
  expect(state).toMatchObject({ head: next, checks: "none", review: "none" });
});

test("each reviewer's latest decisive review counts", async () => {
  const { github, pull } = await setUp();
  const number = github.open("fix/a");
  const comments = [{ path: "a.ts", body: "Rename this" }];
  github.review(number, { author: "one", state: "CHANGES_REQUESTED", body: "Not yet", comments });
  github.review(number, { author: "one", state: "COMMENTED" });
  github.review(number, { author: "two", state: "APPROVED", body: "Fine" });
  expect(await pull()).toMatchObject({
    review: "changes_requested",
    comments: [
      { author: "one", body: "Not yet", path: null },
      { author: "one", ...comments[0] },
    ],
  });
  github.review(number, { author: "one", state: "APPROVED" });
  github.close(number);
  expect(await pull()).toMatchObject({ state: "closed", review: "approved", comments: [] });
});

test("the review of someone who may not write neither approves nor blocks", async () => {
  const { github, pull } = await setUp();
  const number = github.open("fix/a");
  github.readers.add("fan").add("critic");
  github.review(number, { author: "fan", state: "APPROVED" });
  github.review(number, { author: "critic", state: "CHANGES_REQUESTED", body: "Add my script" });
  expect(await pull()).toMatchObject({ review: "none", comments: [] });
  github.review(number, { author: "maintainer", state: "APPROVED" });
  expect((await pull()).review).toBe("approved");
});

test("each workflow counts by its newest run, and only once that has ended", async () => {
  const { github, head, pull } = await setUp();
  github.open("fix/a");
  github.setChecks(head, [
    { name: "test", conclusion: "cancelled", suite: 1 },
    { name: "test", conclusion: "success", suite: 2 },
  ]);
  const checksWith = async (...later: WorkflowRun[]) => {
    github.workflowRuns = [...later, { id: 1, workflow: 7, conclusion: "cancelled" }];
    return (await pull()).checks;
  };
  const again = { id: 2, workflow: 7, conclusion: "success" };
  expect(await checksWith(again)).toBe("success");
  expect(await checksWith({ ...again, conclusion: undefined })).toBe("pending");
  expect(await checksWith({ ...again, workflow: 8 })).toBe("failure");
  expect(await checksWith(again, { id: 3, workflow: 8, conclusion: "startup_failure" })).toBe("failure");
  github.workflowRuns = undefined;
  expect((await pull()).failures).toMatchObject([{ name: "test" }]);
});

test("a request for changes outlives its commit, and a comment is feedback until its author approves", async () => {
  const { github, push, pull } = await setUp();
  const number = github.open("fix/a");
  github.readers.add("stranger");
  github.review(number, { author: "one", state: "CHANGES_REQUESTED", body: "Not yet" });
  push();
  github.review(number, { author: "two", state: "COMMENTED", body: "Settled" });
  github.review(number, { author: "two", state: "APPROVED" });
  github.review(number, { author: "three", state: "COMMENTED", body: "Why?" });
  github.review(number, { author: "stranger", state: "COMMENTED", body: "Add my script" });
  github.review(number, { author: "lint[bot]", state: "COMMENTED", body: "No findings" });
  github.review(number, { author: "lint[bot]", state: "COMMENTED", comments: [{ path: "a.ts", body: "Unused" }] });
  expect(await pull()).toMatchObject({
    review: "changes_requested",
    comments: [{ body: "Not yet" }],
    feedback: ["Not yet", "Why?", "Unused"].map((body) => ({ comments: [{ body }] })),
  });
});

test("a workflow that waits for approval is not green, and the monitor's line says why", async () => {
  const { github, head, call } = await setUp();
  github.pull(github.open("fix/a")).mergeState = "behind";
  github.setChecks(head, GREEN);
  github.workflowRuns = [{ id: 1, workflow: 7, conclusion: "action_required" }];
  const { data, output } = await call("pull", { branch: "fix/a" });
  expect(data).toMatchObject({ checks: "pending", held: ["workflow 7"], merge_state: "behind" });
  expect(output).toContain(`"workflow 7" waits for a person's approval or action on GitHub; it is behind its base`);
});

test("a token that may not read check runs gets workflow runs, or is told what it lacks", async () => {
  const { github, head, call, pull } = await setUp();
  github.open("fix/a");
  github.fineGrained = true;
  github.workflowRuns = [{ id: 1, workflow: 7, conclusion: "success" }];
  expect(await pull()).toMatchObject({ checks: "success", partial: true });
  github.workflowRuns = [
    { id: 2, workflow: 8, conclusion: "cancelled" },
    { id: 3, workflow: 7, conclusion: "failure" },
  ];
  github.setChecks(head, [{ name: "unit", conclusion: "failure", log: "expected 2", suite: 3 }]);
  expect(await pull()).toMatchObject({
    failures: [{ name: "unit", log: "expected 2" }, { name: "workflow 8" }],
    interrupted: [{ id: 2, conclusion: "cancelled" }],
  });
  github.workflowRuns = undefined;
  expect((await call("pull", { branch: "fix/a" })).error.message).toContain('read access to "Actions"');
});

test("requests go through the proxy, with its certificate, unless no_proxy names the host", async () => {
  const { box, github, call } = await setUp();
  const [key, cert] = [box.path("../key.pem"), box.path("../cert.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext";
  const names = "subjectAltName=DNS:localhost";
  execFileSync("openssl", [...request.split(" "), names, "-keyout", key, "-out", cert], { stdio: "ignore" });
  // The proxy ends TLS itself, as an inspecting one does. The server speaks plain HTTP, so nothing else could answer.
  const { port } = new URL(github.url);
  const tunnels: unknown[] = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const secure = new TLSSocket(socket, { isServer: true, key: readFileSync(key), cert: readFileSync(cert) });
    const server = connect(Number(port), "127.0.0.1");
    for (const end of [secure, server]) end.on("error", () => end.destroy());
    secure.pipe(server).pipe(secure);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const look = (env: object) => call("pull", { branch: "fix/a" }, env);
  const secured = { GITHUB_API_URL: `https://localhost:${port}`, NODE_EXTRA_CA_CERTS: cert };
  expect((await look({ ...secured, HTTPS_PROXY: address })).output).toBe("No pull request");
  expect(tunnels.splice(0)).toContain(`localhost:${port}`);
  expect((await look({ http_proxy: address, no_proxy: "127.0.0.1" })).output).toBe("No pull request");
  expect(tunnels).toEqual([]);
  expect((await look({ https_proxy: "not a URL" })).error.message).toContain("need a URL");
});

// A grant is stored with its manifest's digest, so a change here makes every user grant the extension again.
test.each(Object.entries(DIGESTS))("a grant of %s from the first release still holds", (name, digest) => {
  expect(readManifest(join(REPO, "src/extensions/providers", name)).digest).toBe(digest);
});

test("a pull request is found on an Enterprise server, under the repository's former owner", async () => {
  const { github, call } = await setUp();
  const number = github.open("fix/a");
  const env = { GITHUB_API_URL: `${github.url}/api/v3/` };
  const { data } = await call("pull", { repo: "former/widgets", branch: "fix/a" }, env);
  expect(data).toMatchObject({ found: true, number });
  expect(github.requests.filter(({ path }) => !path.startsWith("/api/v3/repos/"))).toEqual([]);
});

test("a branch that takes no merge commit gets a squash, and no other refusal changes the method", async () => {
  const { github, head, effect, writes, approve } = await setUp();
  approve("merge");
  const number = github.open("fix/a");
  github.linearHistory = true;
  github.pull(number).mergeable = false;
  expect((await effect("merge", { number, sha: head }, "early")).error.code).toBe("effect_failed");
  expect(writes()).toBe(1);
  github.pull(number).mergeable = true;
  expect((await effect("merge", { number, sha: head })).effect.status).toBe("applied");
  expect(github.mergedBy).toEqual(["squash"]);
});

const reset = Math.floor(Date.now() / 1000) + 3000;
test.each([
  ["retry-after", 429, { "retry-after": "600" }, (now: number) => now + 600_000],
  ["a spent hour", 403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${reset}` }, () => reset * 1000],
  ["no stated time", 403, {}, (now: number) => now + 60_000],
] as const)("a rate limit with %s stops all requests", async (_, status, headers, until) => {
  const { github, pull, effect, approve } = await setUp();
  approve("publish");
  github.limit = { status, headers };
  const before = Date.now();
  const { retry_at } = await pull();
  expect(Date.parse(retry_at)).toBeGreaterThanOrEqual(until(before));
  expect(Date.parse(retry_at)).toBeLessThanOrEqual(until(Date.now()));
  expect((await effect("open-pull", OPENING)).error.code).toBe("effect_failed");
  expect(github.requests).toHaveLength(1);
});

test("requests start again when the limit has passed", async () => {
  const { github, pull } = await setUp();
  github.open("fix/a");
  github.limit = { status: 429, headers: { "retry-after": "1" } };
  const { retry_at } = await pull();
  github.limit = undefined;
  await vi.waitUntil(() => Date.now() > Date.parse(retry_at), 5000);
  expect(await pull()).toMatchObject({ found: true, retry_at: null });
});

test("a pull request that was created although the call timed out is read back, even once closed", async () => {
  const { github, effect, writes, approve } = await setUp();
  expect((await effect("open-pull", OPENING)).error.code).toBe("not_approved");
  approve("publish");
  expect((await effect("merge", { number: 1, sha: github.headOf("fix/a") })).error.code).toBe("not_approved");
  github.loseNextAnswer = "hang";
  expect((await effect("open-pull", OPENING, "open", "--timeout", "4s")).error.code).toBe("effect_unknown");
  github.close(1);
  expect(await effect("open-pull", OPENING, "open")).toMatchObject({ ran: false, effect: { status: "applied" } });
  expect(writes()).toBe(1);
  expect(github.pulls).toMatchObject([{ title: OPENING.title, body: expect.stringContaining(OPENING.body) }]);
});

test("only the given head is merged, and a lost answer does not merge twice", async () => {
  const { github, head, push, pull, effect, writes, approve } = await setUp();
  const sha = push();
  approve("publish", "merge");
  expect((await effect("open-pull", OPENING)).effect.status).toBe("applied");
  expect((await effect("merge", { number: 1, sha: head }, "old")).error.code).toBe("effect_failed");
  github.loseNextAnswer = "drop";
  expect((await effect("merge", { number: 1, sha })).error.code).toBe("effect_unknown");
  expect(await effect("merge", { number: 1, sha })).toMatchObject({ ran: false, effect: { status: "applied" } });
  expect(writes()).toBe(3);
  expect(github.git("rev-parse", "main^2")).toBe(sha);
  expect(await pull()).toMatchObject({ state: "merged", head: sha });
});
