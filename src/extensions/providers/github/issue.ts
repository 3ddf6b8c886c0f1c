import type { Reply } from "../../protocol.js";
import type { Api } from "./api.js";
import { authorOf, type Comment } from "./shapes.js";

interface Issue extends Comment {
  title: string;
  state: string;
  html_url: string;
  pull_request?: object;
}

export async function readIssue(api: Api, number: number): Promise<Reply> {
  const { title, body, state, html_url, pull_request } = await api.get<Issue>(`/issues/${number}`);
  if (pull_request) return { error: `${api.repo}#${number} is a pull request, not an issue.` };
  const { default_branch } = await api.get<{ default_branch: string }>("");
  const comments = (await api.list<Comment>(`/issues/${number}/comments`)).map((comment) => ({
    author: authorOf(comment),
    body: comment.body ?? "",
  }));
  return {
    output: `#${number} ${state}: ${title}`,
    data: { number, title, body: body ?? "", state, url: html_url, default_branch, comments },
  };
}

interface Listed extends Issue {
  number: number;
  labels: (string | { name?: string })[];
  comments: number;
}

/** So few that a page of the longest issues fits in a reply. */
const PAGE_SIZE = 50;

/** One page of the open issues that have all of these labels, oldest first. GitHub lists pull requests among them. */
export async function listIssues(api: Api, labels: string[], page: number): Promise<Reply> {
  const query = { state: "open", labels: labels.join(","), sort: "created", direction: "asc" };
  const listed = await api.get<Listed[]>(
    `/issues?${new URLSearchParams({ ...query, per_page: `${PAGE_SIZE}`, page: `${page}` })}`,
  );
  const issues = listed
    .filter(({ pull_request }) => !pull_request)
    .map(({ number, title, body, html_url, labels, comments }) => ({
      number,
      title,
      body: body ?? "",
      url: html_url,
      labels: labels.map((label) => (typeof label === "string" ? label : (label.name ?? ""))),
      comments,
    }));
  return {
    output: issues.map(({ number, title }) => `#${number} open: ${title}`).join("\n"),
    data: { issues, past_end: listed.length === 0 },
  };
}
