// A stand-in for a CI service. It runs the steps of a shipped recipe in a fresh clone, with a fresh HOME.
// git, the sandbox and loopx are real. The installers and the agent host are not, and the service's API is on loopback.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { GitHub } from "../support/github.js";
import { REPO, type Sandbox } from "../support/sandbox.js";

/** Every token but that of GitHub's API starts with this, so a worker can search for them all. */
const TOKEN = "ci-credential";

/** It does its todo only with its key and the project's dependencies, and prints any token that it can find. */
const CLAUDE = `#!/bin/sh
prompt=$(cat)
[ "$ANTHROPIC_API_KEY" = host-key ] && [ -d node_modules ] || exit 1
{ env; cat /proc/*/environ; git config --list; grep -rs "" .git/config "$PWD.tmp"; } 2>/dev/null | grep -ao "${TOKEN}[-a-z]*\\|dummy-token\\|choose-one" > found.txt
case $prompt in
  *"The check passes already"*) loopx todo complete --note "The work is here." >&2 ;;
  *) if [ -f export.js ]; then echo words > export.md; else echo work > export.js; fi ;;
esac
[ ! -f wants-key ] || echo private > notes.key
cat "${join(REPO, "fixtures/hosts/claude/tool-call.jsonl")}"
`;

const NPM = `#!/bin/sh
case "$*" in
  *--allow-git=root*) mkdir -p ~/loopx/node_modules && ln -s "${REPO}" ~/loopx/node_modules/loopx ;;
  *claude-code) mkdir -p ~/loopx/bin && cp "$SCRATCH/claude" ~/loopx/bin/ ;;
  ci) mkdir node_modules ;;
  *) exit 1 ;;
esac
`;

type Step = { run?: string; uses?: string; if?: string; env?: Record<string, string>; with?: Record<string, unknown> };

export async function ciService(box: Sandbox, file: string, settings: Record<string, string>) {
  const recipe = parse(readFileSync(join(REPO, "docs/workflows", file), "utf8"));
  const github = await GitHub.start(box);
  const merges: Record<string, string>[] = [];
  const api = createServer(async (request, response) => {
    const fields = JSON.parse((await text(request)) || "{}");
    if (request.headers.authorization !== `Bearer ${TOKEN}-push`) response.statusCode = 401;
    else if (request.method === "POST") merges.push(fields);
    else if (request.method === "PUT") Object.assign(merges[Number(request.url?.split("/").pop()) - 1] ?? {}, fields);
    response.end(JSON.stringify(merges.map((_, index) => ({ iid: index + 1 }))));
  });
  await new Promise<void>((listening) => api.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void api.close());
  const API = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;

  box.write("../claude", CLAUDE, 0o755);
  box.write("../bin/npm", NPM, 0o755);
  box.write("../bin/sudo", '#!/bin/sh\nexec "$@"\n', 0o755);
  for (const name of ["apt-get", "sysctl"]) box.write(`../bin/${name}`, '#!/bin/sh\necho "$*" >> ~/system\n', 0o755);
  box.write("../origin.git/hooks/update", `#!/bin/sh\n! echo "$1" | grep -qf "${box.path("../protected")}"\n`, 0o755);
  /** The remote rejects pushes to main, and to the refs that match these patterns. */
  const protect = (...patterns: string[]) => box.write("../protected", `${["heads/main$", ...patterns].join("\n")}\n`);
  protect();

  const given: Record<string, string> = {
    ...settings,
    LOOPX_GIT_URL: "git+file:///loopx",
    ANTHROPIC_API_KEY: "host-key",
  };
  let jobs = 0;

  async function job(vars: Record<string, string> = {}) {
    const id = String(++jobs);
    const [cwd, HOME] = [box.path(`../job-${id}`), box.path(`../home-${id}`)];
    box.write(`${HOME}/path`, "");
    box.git("clone", "--quiet", "../origin.git", cwd);
    const configure = (key: string, value: string) => box.git("-C", cwd, "config", key, value);
    const result = { status: 0, output: "", artifact: "", home: HOME };
    const shell = (script: string, env: Record<string, string>) =>
      new Promise<void>((done) => {
        const PATH = box.read(`${HOME}/path`).replaceAll("\n", ":") + box.env().PATH;
        const options = { cwd, env: box.env({ env: { HOME, PATH, CI: "true", ...env } }) };
        execFile("bash", ["-ec", script], options, (error, stdout, stderr) => {
          result.status = Number(error?.code ?? 0);
          result.output += stdout + stderr;
          done();
        });
      });

    if (!recipe.jobs) {
      const { script, artifacts } = recipe[".loopx"];
      const address = `http://gitlab-ci-token:${TOKEN}-job@127.0.0.1/shop.git`;
      configure("remote.origin.url", address);
      box.write(`${cwd}.tmp/.gitlab-runner.ext.conf`, `[url "${address}"]\ninsteadOf = unused\n`);
      configure("include.path", `${cwd}.tmp/.gitlab-runner.ext.conf`);
      await shell(script.join("\n"), {
        ...{ ...given, ...vars, GITLAB_CI: "true", GITLAB_TOKEN: `${TOKEN}-push`, CI_JOB_TOKEN: `${TOKEN}-job` },
        ...{ CI_JOB_ID: id, CI_COMMIT_BRANCH: "main", CI_PROJECT_ID: "1", CI_PROJECT_DIR: cwd, CI_API_V4_URL: API },
        ...{ CI_PROJECT_URL: box.path("../origin"), CI_REPOSITORY_URL: address },
      });
      if (result.status === 0 || artifacts.when === "always") result.artifact = join(cwd, artifacts.paths[0]);
      return result;
    }

    const values: Record<string, string> = { ...given, ...vars, token: github.env.GITHUB_TOKEN };
    const filled = (value: string) => value.replace(/\$\{\{ \w+\.(\w+) \}\}/g, (_, name) => values[name] ?? "");
    for (const step of recipe.jobs.turn.steps as Step[]) {
      if (result.status !== 0 && step.if !== "always()") continue;
      if (step.uses?.includes("checkout") && step.with?.["persist-credentials"] !== false)
        configure("http.extraheader", `AUTHORIZATION: ${TOKEN}-push`);
      if (step.uses?.includes("upload-artifact") && existsSync(join(cwd, String(step.with?.path))))
        result.artifact = join(cwd, String(step.with?.path));
      if (step.run)
        await shell(step.run, {
          ...Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, filled(value)])),
          ...{ GITHUB_ACTIONS: "true", GITHUB_RUN_ID: id, GITHUB_REF_NAME: "main", GITHUB_PATH: `${HOME}/path` },
          ...{ RUNNER_ENVIRONMENT: "github-hosted", GITHUB_API_URL: github.url, GITHUB_REPOSITORY: github.repo },
        });
    }
    return result;
  }

  /** GitHub's pull requests and GitLab's merge requests, in one shape. */
  const requests = () => [
    ...github.pulls.map(({ branch, base, title, body, draft }) => ({ branch, base, title, body, draft })),
    ...merges.map(({ source_branch: branch, target_branch: base, title = "", description: body }) => ({
      ...{ branch, base, body },
      ...{ title: title.replace("Draft: ", ""), draft: title.startsWith("Draft: ") },
    })),
  ];

  return { job, protect, github, requests, remote: (...args: string[]) => box.git("-C", "../origin.git", ...args) };
}
