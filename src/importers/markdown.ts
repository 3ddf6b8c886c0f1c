// Markdown checklists. An item waits for the items that are nested in it.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { LIMITS } from "../kernel/limits.js";
import { count, listed } from "../kernel/words.js";
import { sha256 } from "../system/digest.js";
import { limitError } from "../system/errors.js";
import { faultAt, type Item, type Reading, readText, type Source } from "./source.js";

const USUAL_NAMES = [/^todo\.md$/i, /^plan\.md$/i, /^tasks\.md$/i];
/** Matches the checkbox at the start of an item. If a bracket follows the box, the text is a link instead. */
const BOX = /^\[(\s*|\s*[xX✓✔/~-]\s*)\](?![([:])\s*/u;
const BOXED_LINE = /^[\s>]*(?:(?:[-*+•◦▪–—]|\d+[.)])\s*)?\[[\sxX]?\](?![([:])\s*\S/u;
const STATUS: Record<string, Item["status"]> = {
  x: "done",
  "✓": "done",
  "✔": "done",
  "-": "cancelled",
  "~": "cancelled",
};
const FRONT_MATTER = /^---[ \t]*\n(?=[\w-]+:)[\s\S]*?\n---[ \t]*(?=\n|$)/;
const MAX_DEPTH = 100;

/**
 * Repairs lists that Markdown would not recognise: pasted ones have unusual bullets and spaces, and typed ones may lack
 * a space. Line numbers do not change.
 */
function repairLists(text: string): string {
  return stripVTControlCharacters(text)
    .replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]/g, ""))
    .replace(/[\u00a0\u202f]/g, " ")
    .replace(
      /^([ \t]*)(?:([-*+]|\d+[.)])|[•◦▪–—])[ \t]*(?=\[[ xX]?\])/gm,
      (_, indent, mark) => `${indent}${mark ?? "-"} `,
    );
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim().normalize();
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

function addNote(item: Item, note: string): void {
  item.notes ??= [];
  item.notes.push(note);
}

async function read(file: string): Promise<Reading> {
  const source = repairLists(readText(file));
  const { default: MarkdownIt } = await import("markdown-it");
  // Each nested list uses two of the parser's nesting levels. Inline markup is not parsed, so that texts stay as they
  // were written.
  const parser = new MarkdownIt("commonmark", { maxNesting: 4 * MAX_DEPTH }).disable(["inline", "text_join"]);
  const tokens = parser.parse(source, {});
  const items: Item[] = [];
  const occurrences = new Map<string, number>();
  const open: { item?: Item; label?: string }[] = [];
  const [plain, empty]: [number[], number[]] = [[], []];
  let title: string | undefined;
  let section = "";

  for (const [index, token] of tokens.entries()) {
    const line = (token.map?.[0] ?? 0) + 1;
    if (token.type === "list_item_open") open.push({});
    if (token.type === "list_item_close") open.pop();
    if (open.length > MAX_DEPTH || token.level > 3 * MAX_DEPTH)
      throw limitError(`${file}:${line}: this is nested too deeply; the limit is ${MAX_DEPTH} levels.`);
    if (token.content === "") continue;
    const parent = open.findLast((entry) => entry.item)?.item;
    const before = tokens[index - 1];
    const entry = tokens[index - 2]?.type === "list_item_open" && token.type === "inline" ? open.at(-1) : undefined;
    const box = entry && BOX.exec(token.content);

    // A box that Markdown reads as running text or as indented code was surely meant as an item.
    if (token.type === "inline" || token.type === "code_block") {
      const misplaced = token.content
        .split("\n")
        .findIndex((text, row) => !(box && row === 0) && BOXED_LINE.test(text));
      if (misplaced >= 0) {
        throw faultAt(
          { file, line: line + misplaced },
          'this checkbox is not a list item. Start it with "- ", level with its siblings or just under its parent\'s text. Put an example between ``` lines.',
        );
      }
    }

    if (entry && box) {
      const text = oneLine(token.content.slice(box[0].length));
      if (text === "") {
        empty.push(line);
        continue;
      }
      const labels = [section, ...open.map(({ label }) => label)].filter(Boolean).join(" › ");
      const place = sha256([parent?.key, labels, text].join("\n"));
      const nth = (occurrences.get(place) ?? 0) + 1;
      occurrences.set(place, nth);
      const status = STATUS[(box[1] ?? "").trim().toLowerCase()];
      entry.item = { key: `${place}.${nth}`, likeness: text, text, status, at: { file, line } };
      if (labels) addNote(entry.item, `Under: ${labels}`);
      if (items.push(entry.item) > LIMITS.itemsPerCommand)
        throw limitError(`${file}:${line}: there are too many items; the limit is ${LIMITS.itemsPerCommand}.`);
      if (parent) {
        parent.after ??= [];
        parent.after.push(entry.item.key);
      }
    } else if (token.type === "html_block") {
      if (!token.content.trimStart().startsWith("<!--")) {
        const hidden = token.content.split("\n").findIndex((text) => BOXED_LINE.test(text));
        if (hidden >= 0)
          throw faultAt(
            { file, line: line + hidden },
            "this checkbox is inside HTML. Put an empty line before its list.",
          );
      }
    } else if (parent) addNote(parent, `${entry ? "- " : ""}${token.content.trim()}`);
    else if (entry) {
      entry.label = oneLine(token.content);
      plain.push(line);
    } else if (before?.type === "heading_open") {
      if (title === undefined && items.length === 0 && before.tag === "h1") title = oneLine(token.content);
      else section = oneLine(token.content);
    }
  }

  if (items.length === 0)
    throw faultAt({ file }, 'there is no checklist here. An item looks like "- [ ] Write the docs".');
  const report = (lines: number[], what: string): string[] =>
    lines.length === 0
      ? []
      : [`Left out ${count(lines.length, "list item")} ${what} (line ${listed(lines.map(String))}).`];
  return { items, title, skipped: [...report(plain, "without a checkbox"), ...report(empty, "without text")] };
}

/** The files of a folder that have a checklist's usual name. */
function checklistsIn(folder: string): string[] {
  const names = readdirSync(folder).sort();
  return USUAL_NAMES.flatMap((usual) => names.filter((name) => usual.test(name)))
    .map((name) => join(folder, name))
    .filter(isFile);
}

export const markdown: Source = {
  name: "markdown",
  find: checklistsIn,
  recognises: (path) => isFile(path) && /(\.(md|markdown|mdown|mdx|txt)|[\\/][^.\\/]+)$/i.test(path),
  read,
};
