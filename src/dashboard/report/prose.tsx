// The report's Markdown as HTML.
import MarkdownIt from "markdown-it";
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { Local } from "./local.js";

// With these rules alone, no text can become a link, an image or raw HTML.
const RULES = ["heading", "list", "table", "backticks", "emphasis", "escape", "entity"];

/** Code and users' words are matched first, so that a time in them stays as it was typed. */
const MARKED = /<code>.*?<\/code>|\u2068(.*?)\u2069|(\d{4}-\d\d-\d\d(?:T[\d:.]{12}Z| \d\d:\d\d UTC))/gs;

function marked(match: string, words?: string, time?: string): string {
  if (words !== undefined) return `<bdi>${words}</bdi>`;
  const at = Date.parse(time ?? "");
  return Number.isNaN(at) ? match : renderToString(<Local name="Moment" props={{ at }} />);
}

export function Prose({ source, kind }: { source: string; kind: string }): VNode {
  const html = new MarkdownIt("zero").enable(RULES).render(source).replace(MARKED, marked);
  return <div class={kind} dangerouslySetInnerHTML={{ __html: html }} />;
}
