// The manual as data: its pages, their links and anchors, and their examples.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { REPO } from "../support/sandbox.js";

export const PAGES = ["README.md", ...readdirSync(join(REPO, "docs")).map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith(".md"),
);

export const textOf = (path: string) => readFileSync(join(REPO, path), "utf8");
const tokensOf = (page: string) => new MarkdownIt().parse(textOf(page), {});

export function linksOf(page: string): string[] {
  return tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .map((token) => String(token.attrGet("href") ?? token.attrGet("src") ?? ""))
    .filter((target) => target !== "" && !URL.canParse(target));
}

/** The anchors that GitHub gives a page's headings. */
export function anchorsOf(page: string): string[] {
  return tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open")
    .map(({ children }) => (children ?? []).map(({ content }) => content).join(""))
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
}

export function blocksOf(page: string, language = "sh"): string[] {
  return tokensOf(page)
    .filter(({ type, info }) => type === "fence" && info === language)
    .map(({ content }) => content);
}

/** The one example of a page that holds these words. */
export function example(page: string, words: string, language = "sh"): string {
  const [block, ...others] = blocksOf(page, language).filter((text) => text.includes(words));
  if (block === undefined || others.length > 0) throw new Error(`${page} needs exactly one example with "${words}".`);
  return block;
}

const SHELL_TOKEN = /#.*|\d?[<>]+&? *[^\s;|)]+|[\n;&|()]|(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s;&|()<>'"])+/g;
const BEFORE_PROGRAM = /^(if|then|else|while|until|do|!|npx|\w+=.*)$/s;

/** The arguments of each `loopx` call in a script. It is read and not run, so variables stay as they are written. */
export function loopxCalls(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of script.replaceAll("\\\n", " ").matchAll(SHELL_TOKEN)) {
    if (/^[\n;&|()]$/.test(token)) commands.push([]);
    else if (!/^(#|\d?[<>])/.test(token))
      commands.at(-1)?.push(token.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"/g, "$1$2"));
  }
  return commands
    .map((words) => words.slice(words.findIndex((word) => !BEFORE_PROGRAM.test(word))))
    .filter(([program]) => program === "loopx")
    .map((words) => words.slice(1));
}
