// A stateful GitHub on loopback, for one repository whose branches live in a real bare git repository.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { conforming } from "./github-schema.js";
import type { Sandbox } from "./sandbox.js";

/** Without a conclusion it is still running. */
export type Check = { name: string; conclusion?: string; log?: string; summary?: string; suite?: number };
/** Its number is that of its check suite too. */
export type WorkflowRun = { id: number; workflow: number; conclusion?: string };
export type Status = { context: string; state: string; description?: string };
export type Review = { author: string; state: string; body?: string; comments?: { path: string; body: string }[] };
export type Issue = { title: string; body?: string | null; state?: string; comments?: Comment[]; labels?: string[] };
type Comment = { author: string; body: string };
export interface Pull {
  number: number;
  branch: string;
  base: string;
  title: string;
  body: string;
  draft?: boolean;
  state: "open" | "closed" | "merged";
  mergeable: boolean | null;
  /** Its `mergeable_state`, which is "clean" unless set. */
  mergeState?: string;
  head: string;
  reviews: (Review & { id: number; sha: string })[];
}
type Answer = { operation: string; status: number; body: unknown; headers?: Record<string, string> };

const ENTERPRISE = /^\/api\/v3/;
const TOKEN = "dummy-token";
const refusal = (operation: string, status: number, message: string): Answer => ({
  operation,
  status,
  body: { message },
});

export class GitHub {
  readonly repo = "acme/widgets";
  readonly bare: string;
  url = "";
  readonly issues = new Map<number, Issue>();
  readonly pulls: Pull[] = [];
  /** Status 0 means that it was not answered. */
  readonly requests: { method: string; path: string; status: number }[] = [];
  pageSize = 100;
  /** Undefined when the token may not read them. */
  workflowRuns?: WorkflowRun[] = [];
  /** Like a fine-grained token, which may not use the Checks API. */
  fineGrained = false;
  /** Everyone else may write. */
  readonly readers = new Set<string>();
  /** A rule of the base branch, which the repository's settings do not show. */
  linearHistory = false;
  readonly mergedBy: string[] = [];
  /** While set, every request gets this refusal. */
  limit?: { status: 403 | 429; headers?: Record<string, string> };
  /** The next create or merge is carried out, but its caller is left waiting ("hang") or cut off ("drop"). */
  loseNextAnswer?: "hang" | "drop";
  /** Runs before each request is answered. */
  onRequest?: (method: string, path: string) => void;
  private readonly checks = new Map<string, (Check & { id: number })[]>();
  private readonly statuses = new Map<string, Status[]>();
  private nextId = 1;

  private constructor(private readonly box: Sandbox) {
    this.bare = box.path("../origin.git");
    box.git("clone", "--quiet", "--bare", ".", this.bare);
    box.git("remote", "add", "origin", this.bare);
    box.git("fetch", "--quiet", "origin");
  }

  /** Becomes the sandbox's `origin`. It ends with the test, which fails if a reply did not fit the schema. */
  static async start(box: Sandbox) {
    const github = new GitHub(box);
    const faults: string[] = [];
    const server = createServer((request, response) =>
      github.serve(request, response).catch((error) => {
        faults.push(String(error));
        response.destroy();
      }),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    github.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => {
      server.close();
      server.closeAllConnections();
      expect(faults).toEqual([]);
    });
    return github;
  }

  get env() {
    return { GITHUB_API_URL: this.url, GITHUB_TOKEN: TOKEN };
  }

  git(...args: string[]) {
    return execFileSync("git", args, { cwd: this.bare, env: this.box.env(), encoding: "utf8" }).trim();
  }

  /** Empty when there is no such branch. */
  headOf(branch: string) {
    return this.git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  }

  /** An open pull request's head follows its branch. */
  pull(number: number) {
    const pull = this.pulls.find((each) => each.number === number);
    if (!pull) throw new Error(`There is no pull request ${number}.`);
    if (pull.state === "open") pull.head = this.headOf(pull.branch) || pull.head;
    return pull;
  }

  open(branch: string, { base = "main", title = "A change", body = "", draft = false } = {}) {
    const number = Math.max(0, ...this.issues.keys(), ...this.pulls.map((pull) => pull.number)) + 1;
    const head = this.headOf(branch);
    this.pulls.push({ number, branch, base, title, body, draft, state: "open", mergeable: true, head, reviews: [] });
    return number;
  }

  setChecks(sha: string, checks: Check[]) {
    this.checks.set(
      sha,
      checks.map((check) => ({ ...check, id: this.nextId++ })),
    );
  }

  setStatuses(sha: string, statuses: Status[]) {
    this.statuses.set(sha, statuses);
  }

  review(number: number, review: Review, sha = this.pull(number).head) {
    this.pull(number).reviews.push({ ...review, sha, id: this.nextId++ });
  }

  close(number: number) {
    this.pull(number).state = "closed";
  }

  merge(number: number) {
    const pull = this.pull(number);
    const tree = this.git("merge-tree", "--write-tree", pull.base, pull.head);
    const sha = this.git("commit-tree", tree, "-p", pull.base, "-p", pull.head, "-m", `Merge ${pull.branch}`);
    this.git("update-ref", `refs/heads/${pull.base}`, sha);
    pull.state = "merged";
    return sha;
  }

  private shown(number: number, full = true) {
    const { title, body, state, head, branch, base, mergeable, draft, mergeState = "clean" } = this.pull(number);
    return {
      number,
      title,
      body,
      html_url: `${this.url}/${this.repo}/pull/${number}`,
      state: state === "open" ? "open" : "closed",
      merged_at: state === "merged" ? "2024-01-02T00:00:00Z" : null,
      head: { ref: branch, sha: head },
      base: { ref: base },
      ...(full && { merged: state === "merged", mergeable, draft, mergeable_state: mergeState }),
    };
  }

  private route(method: string, url: URL, input): Answer {
    const ok = (operation: string, body: unknown, status = 200): Answer => ({ operation, status, body });
    const paged = <T>(operation: string, items: T[], wrap = (page: T[]): unknown => page): Answer => {
      const size = Math.min(this.pageSize, Number(url.searchParams.get("per_page") ?? 30));
      const page = Number(url.searchParams.get("page") ?? 1);
      const next = new URL(url);
      next.searchParams.set("page", String(page + 1));
      const headers = page * size < items.length ? { link: `<${next}>; rel="next"` } : undefined;
      return { ...ok(operation, wrap(items.slice((page - 1) * size, page * size))), headers };
    };
    const said = (author: string, body = "") => ({
      user: { login: author, type: author.endsWith("[bot]") ? "Bot" : "User" },
      body,
    });
    const [, root, owner, name, kind = "", id = "", part = ""] = url.pathname.replace(ENTERPRISE, "").split("/");
    const missing = refusal("any", 404, "Not Found");
    if (root !== "repos" || `${owner}/${name}` !== this.repo) return missing;
    const number = Number(id);
    const issue = this.issues.get(number) as Issue;
    const pull = this.pulls.find((each) => each.number === number) as Pull;
    if ((kind === "issues" && id && !issue) || (kind === "pulls" && id && !pull)) return missing;

    switch (`${method} ${[kind, id && "*", part].filter(Boolean).join("/")}`) {
      case "GET ":
        return ok("repos/get", { full_name: this.repo, default_branch: "main" });
      case "GET issues": {
        const wanted = url.searchParams.get("labels")?.split(",") ?? [];
        const all = [
          ...this.issues,
          ...this.pulls.map(({ number, title }) => [number, { title, labels: wanted }] as const),
        ];
        const shown = all.map(([number, each]: readonly [number, Issue]) => ({
          ...{ state: "open", labels: [] as string[], ...each, number, comments: each.comments?.length ?? 0 },
          html_url: `${this.url}/${this.repo}/issues/${number}`,
          ...(!this.issues.has(number) && { pull_request: {} }),
        }));
        const listed = shown.filter(
          ({ state, labels }) =>
            state === url.searchParams.get("state") && wanted.every((name) => labels.includes(name)),
        );
        return paged("issues/get[]", listed);
      }
      case "GET issues/*": {
        const { title, body = null, state = "open" } = issue;
        return ok("issues/get", { number, title, body, state, html_url: `${this.url}/${this.repo}/issues/${id}` });
      }
      case "GET issues/*/comments":
        return paged(
          "issues/list-comments",
          (issue.comments ?? []).map(({ author, body }) => said(author, body)),
        );
      case "GET pulls": {
        const [head, state] = [url.searchParams.get("head"), url.searchParams.get("state") ?? "open"];
        const pulls = this.pulls
          .filter(({ branch }) => !head || head === `${owner}:${branch}`)
          .map((each) => this.shown(each.number, false))
          .filter((each) => state === "all" || each.state === state);
        return paged("pulls/list", pulls.reverse());
      }
      case "POST pulls": {
        const taken = this.pulls.some((p) => p.state === "open" && p.branch === input.head && p.base === input.base);
        if (taken || !this.headOf(input.head) || !this.headOf(input.base))
          return refusal("pulls/create", 422, "Validation Failed");
        return ok("pulls/create", this.shown(this.open(input.head, input)), 201);
      }
      case "GET pulls/*":
        return ok("pulls/get", this.shown(number));
      case "PATCH pulls/*":
        pull.body = input.body;
        // GitHub answers an update with the pull request, in the shape that reading it gives.
        return ok("pulls/get", this.shown(number));
      case "PUT pulls/*/merge":
        if (pull.state !== "open" || pull.mergeable === false || /behind|blocked/.test(pull.mergeState ?? ""))
          return refusal("pulls/merge", 405, "Pull Request is not mergeable");
        if (input.sha && input.sha !== this.pull(number).head)
          return refusal("pulls/merge", 409, "Head branch was modified");
        if (this.linearHistory && input.merge_method === "merge")
          return refusal("pulls/merge", 405, "Merge commits are not allowed on this repository.");
        this.mergedBy.push(input.merge_method);
        return ok("pulls/merge", { merged: true, sha: this.merge(number) });
      case "GET pulls/*/reviews":
        return paged(
          "pulls/list-reviews",
          pull.reviews.map(({ id, state, sha, author, body }) => ({
            id,
            state,
            commit_id: sha,
            ...said(author, body),
          })),
        );
      case "GET pulls/*/comments":
        return paged(
          "pulls/list-review-comments",
          pull.reviews.flatMap(({ id, author, comments = [] }) =>
            comments.map(({ path, body }) => ({ pull_request_review_id: id, path, ...said(author, body) })),
          ),
        );
      case "GET commits/*/check-runs": {
        if (this.fineGrained) return refusal("any", 403, "Resource not accessible by personal access token");
        const runs = (this.checks.get(id) ?? []).map((check) => ({
          id: check.id,
          name: check.name,
          head_sha: id,
          status: check.conclusion ? "completed" : "in_progress",
          conclusion: check.conclusion ?? null,
          check_suite: { id: check.suite ?? 0 },
          app: { slug: "github-actions" },
          output: { summary: check.summary ?? null },
        }));
        return paged("checks/list-for-ref", runs, (check_runs) => ({ total_count: runs.length, check_runs }));
      }
      case "GET collaborators/*/permission":
        return ok("repos/get-collaborator-permission-level", { permission: this.readers.has(id) ? "read" : "write" });
      case "GET actions/*": {
        if (!this.workflowRuns) return refusal("any", 403, "Resource not accessible by integration");
        const runs = this.workflowRuns.map(({ id, workflow, conclusion = null }) => ({
          id,
          name: `workflow ${workflow}`,
          workflow_id: workflow,
          check_suite_id: id,
          status: conclusion ? "completed" : "in_progress",
          conclusion,
        }));
        return paged("actions/list-workflow-runs-for-repo", runs, (workflow_runs) => ({ workflow_runs }));
      }
      case "GET commits/*/status": {
        const all = this.statuses.get(id) ?? [];
        const has = (...states: string[]) => all.some(({ state }) => states.includes(state));
        const state = has("failure", "error") ? "failure" : has("pending") || all.length === 0 ? "pending" : "success";
        const wrap = (statuses: Status[]) => ({ state, sha: id, total_count: all.length, statuses });
        return paged("repos/get-combined-status-for-ref", all, wrap);
      }
      default:
        return missing;
    }
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url as string, this.url);
    const entry = { method: request.method as string, path: url.pathname, status: 0 };
    const input = JSON.parse((await text(request)) || "{}");
    const send = (status: number, headers: Record<string, string>, body?: string) => {
      entry.status = status;
      response.writeHead(status, headers).end(body);
    };
    this.requests.push(entry);
    this.onRequest?.(entry.method, entry.path);

    // A repository that has moved redirects.
    const moved = url.href.replace("/repos/former/", "/repos/acme/");
    if (moved !== url.href) return send(entry.method === "GET" ? 301 : 307, { location: moved });

    // A job's log is plain text behind a redirect.
    const [, download, job] = /^(?:(\/logs)|.*\/actions\/jobs)\/(\d+)/.exec(url.pathname) ?? [];
    const log = [...this.checks.values()].flat().find(({ id }) => id === Number(job))?.log;
    if (download) return send(200, { "content-type": "text/plain" }, log);

    // The stored schema has no list of jobs, so this reply is not checked against it.
    const [, run] = /\/actions\/runs\/(\d+)\/jobs$/.exec(url.pathname) ?? [];
    if (run) {
      const jobs = [...this.checks.values()]
        .flat()
        .filter(({ suite }) => suite === Number(run))
        .map(({ id, name, conclusion }) => ({ id, name, conclusion, status: conclusion ? "completed" : "queued" }));
      return send(200, { "content-type": "application/json" }, JSON.stringify({ jobs }));
    }

    let answer: Answer;
    if (request.headers.authorization?.split(" ")[1] !== TOKEN) answer = refusal("any", 401, "Bad credentials");
    else if (this.limit) answer = { ...refusal("any", 403, "API rate limit exceeded"), ...this.limit };
    else if (log !== undefined) return send(302, { location: `${this.url}/logs/${job}` });
    else answer = this.route(entry.method, url, input);

    const body = JSON.stringify(conforming(answer.operation, answer.status, answer.body));
    const headers = { "content-type": "application/json; charset=utf-8", ...answer.headers };
    if (answer.status >= 400) return send(answer.status, headers, body);
    if (entry.method === "GET") {
      const etag = `"${createHash("sha256").update(body).digest("hex")}"`;
      if (request.headers["if-none-match"] === etag) return send(304, { etag, ...answer.headers });
      return send(200, { ...headers, etag }, body);
    }
    const lost = this.loseNextAnswer;
    this.loseNextAnswer = undefined;
    if (lost === "drop") response.destroy();
    else if (!lost) send(answer.status, headers, body);
  }
}
