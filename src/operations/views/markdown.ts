import { inert } from "../../system/text.js";

/** Users' text as one line of Markdown that stays text: no markup, no HTML, no broken table. */
export function escapeMarkdown(text: string): string {
  return inert(text)
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>|~&#!]/g, "\\$&");
}

/** Inline code, fenced by more backticks than it holds. */
export function code(text: string): string {
  const line = inert(text).replace(/\s+/g, " ");
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}
