// What a check starts: entries of package.json, rules of a Makefile and script files, each of which may start more.
import { posix } from "node:path";
import type { Objects } from "../checkpoints/objects.js";
import { gitBytes, pathOf } from "../checkpoints/objects.js";
import type { Entry } from "../checkpoints/trees.js";
import { isTestFile, wordsOf } from "./names.js";
import type { Entries } from "./scripts.js";
import { codeOf, leadingToRunner, makeEntries, mentioned, namesRunner, startsRunner } from "./scripts.js";

const MAX_SCRIPT_CHARS = 256 * 1024;
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile", "justfile", "Justfile"];
const SHELL_SCRIPT = /\.(sh|bash|zsh|ps1|bat|cmd)$/;
const PROGRAM = /\.([cm]?[jt]s|py|rb|pl)$|(^|\/)[^./]+$/;
/** A program in another language leads to a runner only if it can start one. */
const STARTS_PROGRAMS = /child_process|subprocess|execa|os\.system|\bsystem\(|node:test|\b(pytest|unittest)\.main\b/;

export function textOf(objects: Objects, entry: Entry | undefined): string {
  return entry?.mode.startsWith("100") ? pathOf(gitBytes(objects, ["cat-file", "blob", entry.id])) : "";
}

export function scriptsIn(objects: Objects, entry: Entry | undefined): Entries {
  try {
    const scripts = Object.entries({ ...JSON.parse(textOf(objects, entry).trim()).scripts });
    return Object.fromEntries(scripts.map(([name, text]) => [name, String(text)]));
  } catch {
    return {};
  }
}

/** Text that a check may run. Only a script file has a path. */
interface Step {
  text: string;
  path?: string;
}

/** The steps that lead on from a command, in one set of files. */
export class Reach {
  private readonly byName = new Map<string, [path: string, entry: Entry][]>();
  private readonly tables = new Map<string, Entries[]>();
  private readonly scripts = new Map<string, Step | undefined>();

  constructor(
    private readonly objects: Objects,
    files: ReadonlyMap<string, Entry>,
  ) {
    for (const [name, entry] of files) {
      const path = pathOf(name);
      const namesakes = this.byName.get(posix.basename(path)) ?? [];
      namesakes.push([path, entry]);
      this.byName.set(posix.basename(path), namesakes);
    }
  }

  private entryAt(folder: string, name: string): Entry | undefined {
    return this.byName.get(name)?.find(([path]) => path === posix.join(folder, name))?.[1];
  }

  private tablesIn(folder: string): Entries[] {
    const makefile = MAKEFILES.map((name) => this.entryAt(folder, name)).find(Boolean);
    const tables = this.tables.get(folder) ?? [
      scriptsIn(this.objects, this.entryAt(folder, "package.json")),
      makeEntries(textOf(this.objects, makefile)),
    ];
    this.tables.set(folder, tables);
    return tables;
  }

  private script(path: string, entry: Entry): Step | undefined {
    if (!this.scripts.has(path)) {
      const text = textOf(this.objects, entry);
      const isScript = SHELL_SCRIPT.test(path) || /^#!.*sh\b/.test(text) || STARTS_PROGRAMS.test(text);
      this.scripts.set(path, isScript && text.length < MAX_SCRIPT_CHARS ? { path, text: codeOf(text) } : undefined);
    }
    return this.scripts.get(path);
  }

  /** A script is known by its name alone, since shell text often computes the folder. */
  private scriptsNamed(word: string): Step[] {
    return (this.byName.get(posix.basename(word)) ?? [])
      .filter(([path]) => (SHELL_SCRIPT.test(path) || (PROGRAM.test(path) && path.endsWith(word))) && !isTestFile(path))
      .flatMap(([path, entry]) => this.script(path, entry) ?? []);
  }

  /** The text, and all that it starts. Entries are looked up at the root, and in each folder that a step names. */
  private stepsFrom(text: string): Step[] {
    const steps = new Map<string, Step>([[text, { text }]]);
    const folders = new Set(["."]);
    for (const step of steps.values()) {
      const words = wordsOf(step.text);
      for (const word of words) if (!posix.isAbsolute(word)) folders.add(word);
      const [scripts, rules] = [0, 1].map((kind) => [...folders].map((each) => this.tablesIn(each)[kind] as Entries));
      const entries = [...(scripts ?? []), ...(rules ?? [])].flatMap((table) =>
        mentioned(table, step.text).map((name): Step => ({ text: table[name] as string })),
      );
      // Without a target, make builds the first.
      const first = /\bmake(\s+-\S+)*\s*($|[;&|])/m.test(step.text)
        ? Object.values(this.tablesIn(".")[1] as Entries).find((rule) => /^[\w./-]+\s*:/.test(rule))
        : undefined;
      for (const next of [
        ...entries,
        ...(first ? [{ text: first }] : []),
        ...words.flatMap((word) => this.scriptsNamed(word)),
      ])
        steps.set(next.path ?? next.text, next);
    }
    return [...steps.values()];
  }

  /** Whether this file is a script between the command, or a test entry of the file's own package, and a runner. */
  leadsToRunner(command: string, path: string): boolean {
    if (!SHELL_SCRIPT.test(path) && !PROGRAM.test(path)) return false;
    const folders = path.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/") || ".");
    const entries = folders
      .flatMap((folder) => this.tablesIn(folder))
      .flatMap((table) => [...leadingToRunner(table)].map((name) => table[name]));
    const step = this.stepsFrom([command, ...entries].join("\n")).find((each) => each.path === path);
    return step !== undefined && this.stepsFrom(step.text).some(({ text }) => startsRunner(text));
  }

  /** Whether the command does nothing but start a runner that loopx can count, so that running it again is harmless. */
  onlyRunsTests(command: string): boolean {
    const texts = this.stepsFrom(command).map(({ text }) => text.replace(/^[\w./-]+\s*:.*(?=\n\s|\s*$)/, ""));
    const parts = texts
      .flatMap((text) => text.replaceAll("2>&1", "").split(/[;&|\n]+/))
      .map((part) => part.replace(/^[\s@]*(exec\s+|\w+=\S*\s+)*/, "").trim())
      .filter(Boolean);
    const isHarmless = (part: string): boolean =>
      !part.includes(">") &&
      (namesRunner(part) ||
        /^(cd|set|export|echo)\b/.test(part) ||
        (/^(npm|pnpm|yarn|bun|make|just|(ba|z)?sh|\.?\.?\/\S+)\s?/.test(part) &&
          this.stepsFrom(part).some(({ text }) => namesRunner(text))));
    return parts.some(namesRunner) && parts.every(isHarmless);
  }
}
