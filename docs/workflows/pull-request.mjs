// Opens a branch's draft pull request on GitHub, or its merge request on GitLab, or replaces the text of the open one.
// job.sh runs it as: node pull-request.mjs BRANCH BASE OBJECTIVE < TEXT
import { text } from "node:stream/consumers";

/** GitHub refuses more than 65,536 characters. */
const BODY_CHARS = 60_000;
const TITLE_CHARS = 200;

const { env } = process;
const [branch, base, objective] = process.argv.slice(2);
const title = [...objective.split("\n")[0]].slice(0, TITLE_CHARS).join("");
const whole = await text(process.stdin);
const rest = whole.length > BODY_CHARS ? "\n\nThe text is cut here. `loopx review-packet` has the rest." : "";
const body = whole.slice(0, BODY_CHARS) + rest;
// GitLab takes a line that starts with a slash for a command.
const description = body.replace(/^\//gm, "\\/");

const service = env.GITLAB_CI
  ? {
      url: `${env.CI_API_V4_URL}/projects/${env.CI_PROJECT_ID}/merge_requests`,
      filter: { state: "opened", source_branch: branch, target_branch: base },
      // A fork may have a branch of the same name.
      numberIn: (found) => found.find((each) => each.source_project_id === each.target_project_id)?.iid,
      opening: { source_branch: branch, target_branch: base, title: `Draft: ${title}`, description },
      update: ["PUT", { description }],
    }
  : {
      url: `${env.GITHUB_API_URL}/repos/${env.GITHUB_REPOSITORY}/pulls`,
      filter: { state: "open", head: `${env.GITHUB_REPOSITORY.split("/")[0]}:${branch}`, base },
      numberIn: (found) => found.find(({ head }) => head.ref === branch)?.number,
      opening: { head: branch, base, title, body, draft: true },
      update: ["PATCH", { body }],
    };

async function call(path, method = "GET", fields = undefined) {
  const headers = { authorization: `Bearer ${env.FORGE_TOKEN}`, "content-type": "application/json" };
  const response = await fetch(service.url + path, { method, headers, body: JSON.stringify(fields) });
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return response.json();
}

async function openOrUpdate() {
  const number = service.numberIn(await call(`?${new URLSearchParams(service.filter)}`));
  return number ? call(`/${number}`, ...service.update) : call("", "POST", service.opening);
}

try {
  // Another job may open it between the look and the request.
  const { html_url, web_url } = await openOrUpdate().catch(openOrUpdate);
  console.log(`Pull request: ${html_url ?? web_url}`);
} catch (error) {
  console.error(`${branch} is pushed, but its pull request failed: ${error.cause?.message ?? error.message}`);
  process.exitCode = 1;
}
