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
