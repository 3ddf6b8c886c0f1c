// Follows docs/postgres.md, and runs the steps of the shipped recipes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { REPO, Sandbox } from "../support/sandbox.js";
import { ciService } from "./ci-service.js";
import { scratchServer } from "./server.js";

const server = await scratchServer();
const doc = (name: string) => readFileSync(join(REPO, "docs", name), "utf8");
const blocks = (language: string) =>
  [...doc("postgres.md").matchAll(/```(\w+)\n([^`]+)```/g)].flatMap(([, kind, text]) =>
    kind === language ? [text as string] : [],
  );
beforeAll(async () => {
  for (const statement of (blocks("sql")[0] as string).trim().split("\n")) await server.query(statement);
});

let projects = 0;

/** The project of the manual's first three steps, on a CI service that runs this recipe. */
async function shop(file: string) {
  const box = new Sandbox();
  box.write("package-lock.json", "{}\n");
  box.write(".gitignore", "node_modules\n");
  box.commit();
  const [address, project] = [`${server.host}:${server.port}`, `shop-${++projects}`];
  const page = blocks("sh").join("").replace("db.example.com", address).replace("=shop", `=${project}`);
  const started = box.sh(`set -e\n${page}`, { env: { PGPASSWORD: "choose-one" } });
  expect(started.status, started.stderr).toBe(0);
  const env = { LOOPX_STORE: `postgres://team:choose-one@${address}/loopx`, LOOPX_STORE_PROJECT: project };
  const person = (...args: string[]) => box.ok(args, { env });
  const branch = `loopx/${person("goal", "edit", "--private", "*.key").goal.id}`;
  const service = await ciService(box, file, env);
  const job = async (status: number, vars?: Record<string, string>) => {
    const result = await service.job(vars);
    expect(result.status, result.output).toBe(status);
    return result;
  };
  return { ...service, box, env, person, branch, job };
}

test.each(["github-matrix.yml", "gitlab-ci.yml"])(
  "%s runs as it stands, and its jobs end in one pull request",
  async (file) => {
    const { box, env, person, branch, job, remote, requests } = await shop(file);
    const main = remote("rev-parse", "main");
    const { artifact, home } = await job(0);
    expect(person("todo", "show", "t2").todo).toMatchObject({ status: "done", verified: true });
    expect(box.read(`${home}/system`)).toContain("bubblewrap");
    expect(box.read(`${home}/system`).includes("userns=0")).toBe(file.startsWith("github"));
    expect(box.read(`${artifact}/turn.log`)).toContain("echo hello");
    expect(remote("diff", "--name-only", "main", branch).split("\n")).toEqual(["export.js", "found.txt"]);
    expect(remote("show", `${branch}:found.txt`)).toBe("");
    expect(box.fails(3, "commit_missing", ["todo", "claim", "t3"], { env }).message).toContain("export.js");

    const second = await job(0);
    expect(remote("show", `${branch}:export.md`)).toBe("words");
    expect(remote("rev-parse", "main")).toBe(main);
    const body = box.read(`${second.artifact}/review.md`);
    expect(body).toContain("Document it");
    expect(requests()).toEqual([{ branch, base: "main", title: "Ship the export", body, draft: true }]);
  },
);

test("a rejected push reopens the todo and fails jobs until a person answers, and the next job delivers", async () => {
  const { box, person, branch, job, remote, requests, protect } = await shop("github-scheduled.yml");
  protect("heads/loopx/");
  expect(box.read(`${(await job(1)).artifact}/turn.log`)).toContain("echo hello");
  const spare = remote("branch", "--list", "loopx-unmerged/*");
  expect(remote("show", `${spare}:export.js`)).toBe("work");
  expect(person("todo", "show", "t2").todo).toMatchObject({ status: "open", verified: false });
  expect((await job(1)).output).toContain(spare);
  const { gates } = person("gate", "list");
  expect(gates).toMatchObject([{ question: expect.stringContaining(spare) }]);

  protect();
  person("gate", "answer", gates[0].id, "Jobs may push now.");
  await job(0);
  expect(person("todo", "show", "t2").todo).toMatchObject({ status: "done", verified: true });
  expect(remote("show", `${branch}:export.js`)).toBe("work");
  expect([remote("branch", "--list", "loopx-unmerged/*"), requests().length]).toEqual(["", 1]);
});

test("work that no branch takes is in the artifact, and its todo is open again", async () => {
  const { box, person, job, protect } = await shop("gitlab-ci.yml");
  protect("heads/");
  const { artifact } = await job(1);
  const [gate] = person("gate", "list").gates;
  expect(gate.question).toMatch(/job 1 could not push the work of t2 .* work\.bundle/);
  expect(person("todo", "show", "t2").todo.status).toBe("open");
  box.git("pull", "--quiet", `${artifact}/work.bundle`);
  expect(box.read("export.js")).toBe("work\n");
});

test("a pull request that GitHub refuses fails the job with GitHub's reason, and the pushed todo stays done", async () => {
  const { person, job, github } = await shop("github-scheduled.yml");
  github.limit = { status: 403 };
  expect((await job(1)).output).toMatch(/403.*rate limit/);
  expect(person("todo", "show", "t2").todo.status).toBe("done");
});

test("a job merges what a peer pushed during its turn, runs no hook and pushes no private file", async () => {
  const { box, branch, job, remote } = await shop("github-scheduled.yml");
  box.write("peer.txt", "peer\n");
  box.commit();
  const peer = `git -C "${box.dir}" push --quiet origin HEAD:refs/heads/${branch}`;
  box.write("../bin/tee", `#!/bin/sh\n/usr/bin/tee "$@" && ${peer}\n`, 0o755);
  box.write("../hooks/pre-push", "#!/bin/sh\nexit 1\n", 0o755);
  const LOOPX_SETUP = 'mkdir node_modules; touch wants-key; git config core.hooksPath "$SCRATCH/hooks"';
  await job(0, { LOOPX_SETUP });
  expect(remote("diff", "--name-only", "main", branch)).toBe("export.js\nfound.txt\npeer.txt\nwants-key");
  // The next todo builds on the file that stayed behind, so the next job fails and names it.
  expect((await job(1)).output).toMatch(/t3 builds on t2.*notes\.key/);
});

test.each([
  ["its shell", "$PPID"],
  ["its shell and the runner", "$PPID $$"],
])("a job that is cancelled by a signal to %s still pushes its turn's work", async (_, targets) => {
  const { box, person, branch, job, remote } = await shop("github-scheduled.yml");
  box.write("../claude", "#!/bin/sh\necho work > export.js; loopx todo complete >&2; touch ended; sleep 600\n", 0o755);
  const cancel = `(until [ -f ended ]; do sleep 0.1; done; kill ${targets}) >/dev/null 2>&1 &`;
  box.write("../loopx", `#!/bin/sh\n[ "$1" != run ] || { ${cancel} }\nexec node "${REPO}/bin/loopx.cjs" "$@"\n`, 0o755);
  await job(1, { LOOPX_SETUP: 'cp "$SCRATCH/loopx" ~/loopx/bin/' });
  expect([person("todo", "show", "t2").todo.status, remote("show", `${branch}:export.js`)]).toEqual(["done", "work"]);
});

test("closing in a checkout that lacks the jobs' work says so, and gives no job a repair", async () => {
  const { box, env, person, branch, job } = await shop("github-scheduled.yml");
  await job(0);
  await job(0);
  const reason = () => box.json(["quota", "should-run"], { env }).body.reason;
  expect(reason()).toBe("confirm_closure");
  expect(box.fails(3, "check_failed", ["goal", "close"], { env }).message).toContain("lacks the work of t2");
  expect(reason()).toBe("confirm_closure");
  box.git("pull", "--quiet", "origin", branch);
  expect(person("goal", "close").goal.verified).toBe(true);
});

test("a goal whose id git refuses in a branch's name is delivered too", async () => {
  const { person, job, requests } = await shop("github-scheduled.yml");
  person("goal", "abandon", "--note", "Another goal takes its place.");
  person("start-goal", "--goal-id", "export.lock", "--goal-text", "Export", "--check", "test -f export.js");
  await job(0);
  expect(requests()).toMatchObject([{ branch: "loopx/export%2elock" }]);
});

test("a container without namespaces fails the job before any claim", async () => {
  const { box, person, job, remote } = await shop("gitlab-ci.yml");
  box.write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n", 0o755);
  expect((await job(1)).output).toContain("namespace");
  expect([person("todo", "show", "t2").todo.status, remote("branch")]).toEqual(["open", "* main"]);
});
