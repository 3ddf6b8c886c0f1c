// The workflows under the real Claude Code: one command, and no question but a person's own.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { GitHub } from "../support/github.js";
import type { ModelRequest } from "./model.js";
import { Rig } from "./rig.js";

const PULL = 8;
const todoOf = ({ context }: ModelRequest) => /## Todo ([\w-]+)/.exec(context)?.[1] ?? "";
const write = (file: string, text: string) => `echo '${text}' > ${file}`;

function fixer(request: ModelRequest) {
  const [, step = "", round = "1"] = /^issue-7-([a-z]+)(?:-(\d))?$/.exec(todoOf(request)) ?? [];
  const steps: Record<string, string[]> = {
    reproduce: [write("check.sh", "grep -q right answer.txt"), "loopx issue-fix reproduce --check 'npm test'"],
    fix: ["loopx issue-fix sync", write("answer.txt", `right ${round}`), "loopx todo complete --note Mended"],
    review: ["loopx todo complete --note Sound"],
    publish: ["loopx issue-fix publish"],
    merge: ["loopx issue-fix merge"],
  };
  return steps[step] ?? [];
}

it.each([
  ["go", "--host", "claude"],
  ["run", "--host", "claude", "--review-host", "claude"],
])("takes an issue through red CI and a change request to its merge: %s", { timeout: 600_000 }, async (...command) => {
  const rig = await Rig.create(fixer);
  rig.write("package.json", JSON.stringify({ scripts: { test: "sh check.sh" } }));
  rig.write("answer.txt", "wrong");
  rig.commit();
  const github = await GitHub.start(rig);
  github.issues.set(7, { title: "The answer is wrong", body: "It should be right." });
  const call = async (...args: string[]) => {
    const { status, stdout, stderr } = await rig.start(["--json", ...args], { env: github.env }).done;
    expect(status, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };
  await call("connect");
  await call("extension", "grant", "github");
  await call("issue-fix", "start", "acme/widgets#7", "--every", "1s");

  // GitHub's side: the first head is red, the second is sent back while the base moves on, and the third is approved.
  const heads: string[] = [];
  github.onRequest = () => {
    const head = github.pulls[0] && github.pull(PULL).head;
    if (!head || heads.includes(head)) return;
    const nth = heads.push(head);
    github.setChecks(head, [{ name: "test", conclusion: nth === 1 ? "failure" : "success", log: "It lacks a 2" }]);
    if (nth > 1)
      github.review(PULL, { author: "owner", state: nth === 2 ? "CHANGES_REQUESTED" : "APPROVED", body: "Use a 3" });
    if (nth === 2)
      github.git(
        "update-ref",
        "refs/heads/main",
        github.git("commit-tree", "main^{tree}", "-p", "main", "-m", "Later"),
      );
  };

  const night = rig.start([...command, "--wait"], { env: github.env });
  let ended = false;
  void night.done.then(() => (ended = true));
  const asked: string[] = [];
  while (!ended && github.pulls[0]?.state !== "merged") {
    await sleep(2000);
    for (const { id, question } of (await call("gate", "list")).gates) {
      asked.push(/^Grant ("\w+" to [\w-]+)/.exec(question)?.[1] ?? question);
      expect(question, rig.results.join("\n")).toMatch(/^Grant/);
      await call("gate", "approve", id);
    }
  }
  while (!ended && rig.decision() !== "ask/confirm_closure") await sleep(2000);
  expect((await call("goal", "close")).goal).toMatchObject({
    status: "closed",
    verified: true,
    sandbox: command[0] === "go",
  });
  const { stdout, stderr } = await night.done;

  expect(asked, stdout + stderr).toEqual([
    '"publish" to issue-7-publish',
    '"publish" to issue-7-publish-2',
    '"publish" to issue-7-publish-3',
    '"merge" to issue-7-merge',
  ]);
  expect(stdout + stderr).not.toMatch(/denied|To allow it/i);
  expect(rig.prompts).toHaveLength(11);
  expect(rig.prompts.filter((prompt) => prompt.includes("## Todo issue-7-fix-2"))).toEqual([
    expect.stringContaining("It lacks a 2"),
  ]);
  expect(github.git("show", "main:answer.txt")).toBe("right 3");
  expect(github.git("log", "--format=%s", heads[2] as string)).toContain("Later");
  expect(github.pulls).toMatchObject([
    { state: "merged", body: expect.stringMatching(/^Fixes #7\.\n\n.*issue-7-fix-3/s) },
  ]);
});

it("lets a study's agent run the evaluator, but not the held-out one, without a sandbox", {
  timeout: 300_000,
}, async () => {
  const rig = await Rig.create((request) => {
    const step = todoOf(request).split("-").at(-1);
    if (step === "propose") return ["loopx research propose 'Halve it'"];
    if (step === "promote") return ["loopx research promote"];
    return [write("cost.txt", "50"), "sh bench.sh dev", "sh bench.sh holdout", "loopx research record"];
  });
  rig.write("cost.txt", "100");
  rig.write("bench.sh", 'echo "{\\"cost\\": $(cat cost.txt)}"');
  rig.commit();
  const measures = ["--evaluator", "sh bench.sh dev", "--holdout", "sh bench.sh holdout", "--metric", "cost:min"];
  rig.ok([
    "research",
    "start",
    "--goal-text",
    "Cheaper",
    ...measures,
    "--protect",
    "bench.sh",
    "--max-experiments",
    "1",
  ]);

  const { status, body, transcript } = await rig.drive(["--host", "claude", "--review-host", "claude"]);

  expect([status, body.reason, body.turns_run], transcript).toEqual([11, "confirm_closure", 3]);
  const [, dev, holdout] = rig.requests.find(({ replies }) => replies === 4)?.results ?? [];
  expect([dev, holdout]).toEqual([expect.stringContaining('"cost": 50'), expect.not.stringContaining('"cost"')]);
  expect(rig.ok(["research", "board"]).study.best).toBe("h1");
});
