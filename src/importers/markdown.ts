// Markdown checklists. An item waits for the items that are nested in it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { LIMITS } from "../kernel/limits.js";
import { sha256 } from "../system/digest.js";
import { limitError } from "../system/errors.js";
import { portablePath } from "../system/project.js";
import { type Context, faultAt, type Item, isFile, type Reading, readText, type Source } from "./source.js";

/** An item, and its place in the document. */
export interface Entry {
  item: Item;
  /** The text after the box. */
  written: string;
  section: string;
  parent?: Entry;
}

/** What the marks in boxes mean. */
export type Marks = Record<string, Item["status"] | "open">;

const USUAL_NAMES = [/^todo\.md$/i, /^plan\.md$/i, /^tasks\.md$/i];
/** Matches the checkbox at the start of an item. If a bracket follows the box, the text is a link instead. */
const BOX = /^\[(\s*|\s*(?:[xX]|[^\p{L}\p{N}\s[\]]\ufe0f?)\s*)\](?![([:])\s*/u;
/** Matches what stands before the checkbox in a line that was surely meant as an item. */
const BEFORE_BOX =
  /^[\s>]*(?:(?:[-*+•◦▪–—]|\d+[.)])\s*|(?=\[[\sxX]?\]))(?=\[(?:[xX]|[^\p{L}\p{N}[\]])?\](?![([:])\s*\S)/u;
const ANY_BOX = /(?:^|[\s|>])\[[ xX]\](?![([])/;
const CERTAIN_MARKS: Marks = {
  "": "open",
  "/": "open",
  x: "done",
  "✓": "done",
  "✔": "done",
  "✅": "done",
  "☑": "done",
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

/** Gives a function that makes the keys of one list's items from their places. It numbers the items that share a place. */
export function keyMaker(): (...place: (string | undefined)[]) => string {
  const occurrences = new Map<string, number>();
  return (...place) => {
    const digest = sha256(place.join("\n"));
    const nth = (occurrences.get(digest) ?? 0) + 1;
    occurrences.set(digest, nth);
    return `${digest}.${nth}`;
  };
}

export function addNote(item: Item, note: string): void {
  item.notes ??= [];
  item.notes.push(note);
}

/** Takes out of a block the checkboxes that Markdown reads as running text, code or HTML, and gives them by their rows. */
function splitAtStrayBoxes(content: string, firstRow: number): { text: string; strays: [number, string][] } {
  const kept: string[] = [];
  const strays: [number, string][] = [];
  for (const [row, line] of content.split("\n").entries()) {
    const before = row >= firstRow ? BEFORE_BOX.exec(line) : null;
    if (before) strays.push([row, line.slice(before[0].length)]);
    else kept.push(line);
  }
  return { text: kept.join("\n"), strays };
}

/** The items of a checklist, without waits. A mark that is neither certain nor in `marks` is reported. */
export async function readChecklist(
  file: string,
  { report, workspace }: Context,
  marks: Marks = {},
): Promise<{ entries: Entry[]; title?: string; origin: string }> {
  const source = repairLists(readText(file));
  const lines = source.split("\n");
  const { default: MarkdownIt } = await import("markdown-it");
  // Each nested list uses two of the parser's nesting levels. Inline markup is not parsed, so that texts stay as they
  // were written.
  const parser = new MarkdownIt("commonmark", { maxNesting: 4 * MAX_DEPTH }).disable(["inline", "text_join"]);
  const tokens = parser.parse(source, {});
  const entries: Entry[] = [];
  const keyFor = keyMaker();
  const open: { entry?: Entry; label?: string; line: number }[] = [];
  const accounted = new Set<number>();
  let title: string | undefined;
  let section = "";

  const omit = (kind: string, line: number): void => {
    accounted.add(line);
    report.omit(file, `${kind} were left out, at these lines`, String(line));
  };
  const add = (boxed: string, line: number, parent: Entry | undefined): Entry | undefined => {
    const [box = "", inside = ""] = BOX.exec(boxed) ?? [];
    const text = oneLine(boxed.slice(box.length));
    if (text === "") return void omit("checkboxes without text", line);
    const at = { file, line };
    const mark = inside.replace("\ufe0f", "").trim().toLowerCase();
    const known = CERTAIN_MARKS[mark] ?? marks[mark];
    const meaning = known ?? (mark === "-" ? "cancelled" : "open");
    if (!known) report.odd(at, `the mark [${mark}] became ${meaning}.`);
    const labels = [section, ...open.map(({ label }) => label)].filter(Boolean).join(" › ");
    const item: Item = {
      key: keyFor(parent?.item.key, labels, text),
      likeness: text,
      text,
      status: meaning === "open" ? undefined : meaning,
      at,
    };
    if (labels) addNote(item, `Under: ${labels}`);
    accounted.add(line);
    if (entries.push({ item, written: text, section, parent }) > LIMITS.itemsPerCommand)
      throw limitError(`${file}:${line}: there are too many items; the limit is ${LIMITS.itemsPerCommand}.`);
    return entries.at(-1);
  };
  const indent = (line: number): number => lines[line - 1]?.search(/\S/) ?? 0;

  for (const [index, token] of tokens.entries()) {
    const line = (token.map?.[0] ?? 0) + 1;
    if (token.type === "list_item_open") open.push({ line });
    if (token.type === "list_item_close") open.pop();
    if (open.length > MAX_DEPTH || token.level > 3 * MAX_DEPTH)
      throw limitError(`${file}:${line}: this is nested too deeply; the limit is ${MAX_DEPTH} levels.`);
    const isHtml = token.type === "html_block";
    if (token.content === "" || (isHtml && token.content.trimStart().startsWith("<!--"))) continue;
    const parent = open.findLast(({ entry }) => entry)?.entry;
    const before = tokens[index - 1];
    const listItem = tokens[index - 2]?.type === "list_item_open" && token.type === "inline" ? open.at(-1) : undefined;
    const isBoxed = listItem !== undefined && BOX.test(token.content);
    const { text, strays } = splitAtStrayBoxes(token.content, token.type === "fence" ? Infinity : Number(isBoxed));

    if (isBoxed) listItem.entry = add(text, line, parent);
    else if (isHtml || text.trim() === "") {
      // Markup is neither a note nor a heading.
    } else if (parent) addNote(parent.item, `${listItem ? "- " : ""}${text.trim()}`);
    else if (listItem) {
      listItem.label = oneLine(text);
      omit("list items without a checkbox", line);
    } else if (before?.type === "heading_open") {
      if (title === undefined && entries.length === 0 && before.tag === "h1") title = oneLine(text);
      else section = oneLine(text);
    }
    for (const [row, boxed] of strays) {
      report.odd({ file, line: line + row }, "this checkbox is not in a Markdown list, but was taken as an item.");
      add(boxed, line + row, open.findLast((above) => above.entry && indent(above.line) < indent(line + row))?.entry);
    }
  }

  if (entries.length === 0)
    throw faultAt({ file }, 'there is no checklist here. An item looks like "- [ ] Write the docs".');
  for (const [index, text] of lines.entries()) {
    if (!accounted.has(index + 1) && ANY_BOX.test(text))
      omit("checkboxes in code, comments, tables or prose", index + 1);
  }
  // Two checklists may well have a line in common, so the file is part of the origin.
  return { entries, title, origin: `markdown ${portablePath(workspace, file)}` };
}

async function read(file: string, context: Context): Promise<Reading> {
  const { entries, title, origin } = await readChecklist(file, context);
  for (const { item, parent } of entries) {
    if (!parent) continue;
    parent.item.after ??= [];
    parent.item.after.push(item.key);
  }
  return { items: entries.map(({ item }) => item), title, origin };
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
