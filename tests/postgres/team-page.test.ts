// Follows docs/postgres.md, and runs the shell steps of the shipped workflows.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { REPO, Sandbox } from "../support/sandbox.js";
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

function stepsOf(file: string): string[] {
  const workflow = parse(doc(`workflows/${file}`));
  if (!workflow.jobs) return workflow[".loopx"].script;
  const steps: { id?: string; name?: string; run?: string }[] = workflow.jobs.turn.steps;
  return steps.flatMap(({ name, run }) => (run && name !== "Install loopx" ? [run] : []));
}

test.each(["github-scheduled.yml", "github-matrix.yml", "gitlab-ci.yml"])("a job of %s finishes a todo", (file) => {
  const box = new Sandbox();
  box.write("agent.sh", "#!/bin/sh\necho work > export.js\n", 0o755);
  box.commit();
  box.sh("git clone -q --bare . ../origin && git remote add origin ../origin && git clone -q ../origin ../job");
  const address = `${server.host}:${server.port}`;
  const page = blocks("sh").join("").replace("db.example.com", address).replace("=shop", `=${file}`);
  const started = box.sh(`set -e\n${page}`, { env: { PGPASSWORD: "choose-one" } });
  expect(started.status, started.stderr).toBe(0);

  const env = { LOOPX_STORE: `postgres://team:choose-one@${address}/loopx`, LOOPX_STORE_PROJECT: file };
  const service = file.startsWith("github")
    ? { GITHUB_ACTIONS: "true", GITHUB_RUN_ID: "1", GITHUB_REF_NAME: "main", GITHUB_OUTPUT: box.path("../output") }
    : { GITLAB_CI: "true", CI_JOB_ID: "1", CI_COMMIT_BRANCH: "main" };
  // A peer pushes while the job works.
  box.write("peer.txt", "peer\n");
  box.commit();
  box.git("push", "--quiet", "origin", "main");
  for (const step of stepsOf(file)) {
    const { status, stderr } = box.sh(`set -e\n${step}`, { cwd: "../job", env: { ...env, ...service } });
    expect(status, stderr).toBe(0);
  }
  expect(box.ok(["todo", "show", "t2"], { env }).todo).toMatchObject({ status: "done", verified: true });
  expect(box.fails(3, "commit_missing", ["todo", "claim", "t3"], { env }).message).toContain("export.js");
  box.git("pull", "--quiet", "--ff-only", "origin", "main");
  expect(box.ok(["todo", "claim"], { env }).todo.id).toBe("t3");
});
