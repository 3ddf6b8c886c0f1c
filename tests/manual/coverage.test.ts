// Pages that list things are held to the source.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { allCommands } from "../../scripts/reference.js";
import { TABLES } from "../../src/kernel/state.js";
import { keysOf, library, methodsOf, projectIn } from "../support/library.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { textOf } from "./pages.js";

const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1] as string);
const unnamedIn = (page: string, names: readonly string[]) =>
  names.filter((name) => !textOf(page).includes(`\`${name}\``));

/** Error classes, and the functions that pass a code on to one. */
const MAKES_ERROR = /(?:new LoopxError|new HttpError|\brefused|\.failure)\(\s*(?:\d+,\s*)?["`]([^"`]+)["`]/g;
const EFFECT_CODES = ["effect_running", "effect_failed", "effect_unknown"];

test("troubleshooting lists the error codes of the source, and no others", () => {
  const made = readdirSync(join(REPO, "src"), { recursive: true, encoding: "utf8" })
    .filter((name) => /\.tsx?$/.test(name))
    .flatMap((name) => captured(textOf(`src/${name}`), MAKES_ERROR))
    .flatMap((code) => (code.startsWith("effect_$") ? EFFECT_CODES : code));
  const refusals = captured(textOf("src/kernel/refusal.ts"), /^export type \w+ =([^;]+);/gm).flatMap((union) =>
    captured(union, /"(\w+)"/g),
  );
  const listed = captured(textOf("docs/troubleshooting.md"), /^\| (`[^|]+)\|/gm).flatMap((cell) =>
    captured(cell, /`(\w+)`/g),
  );
  expect(listed.sort()).toEqual([...new Set([...made, ...refusals])].sort());
});

test("the library's page names every export and method", () => {
  const { close: _, ...methods } = projectIn(new Sandbox({ git: false }));
  expect(unnamedIn("docs/library.md", [...Object.keys(library), ...Object.keys(methods)])).toEqual([]);
});

test("the library's page gives each method's keys: a command's flags by rule, and its arguments by name", async () => {
  const page = textOf("docs/library.md");
  const keyless = /^These flags have no key:.*/m.exec(page)?.[0] ?? "";
  const camel = (flag: string) => flag.replace(/^--(no-)?/, "").replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  const own = (keys: string[]) => [...new Set(keys)].filter((key) => key !== "goalId" && key !== "dryRun").sort();
  const commands = (await allCommands()).map(({ command: { name, args: named = {}, flags = {} } }) => {
    // This argument is another way to give --goal-text.
    const { objective: _, ...args } = named;
    const keyed = captured(Object.keys(flags).join(" "), /(--[\w-]+)/g).filter(
      (flag) => !keyless.includes(`\`${name} ${flag}\``),
    );
    return { args: own(Object.keys(args)), keys: own([...Object.keys(args), ...keyed.map(camel)]) };
  });
  for (const [name, method] of methodsOf(projectIn(new Sandbox({ git: false })))) {
    const alsoTaken = new RegExp(`\`${name}\` also takes [^\`]*((?:\`\\w+\`(?:, | and )?)+)`, "g");
    const extra = captured(captured(page, alsoTaken).join(), /`(\w+)`/g);
    const args = captured(
      page.slice(page.indexOf("| Key |")),
      new RegExp(`^\\| \`(\\w+)\`[^|]*\\|.*\`${name}\``, "gm"),
    );
    const keys = (await keysOf(method)).filter((key) => !extra.includes(key));
    expect.soft(commands, `${name} ${own(keys)}`).toContainEqual({ args: own(args), keys: own(keys) });
  }
});

test("the architecture names every part of the source, and the state format every table", () => {
  expect(unnamedIn("docs/architecture.md", readdirSync(join(REPO, "src")))).toEqual([]);
  expect(unnamedIn("docs/state-format.md", TABLES)).toEqual([]);
});

test("the scripts that the contributors' page names exist", () => {
  const named = captured(textOf("docs/contributing.md"), /npm run ([\w:]+)/g);
  expect(Object.keys(JSON.parse(textOf("package.json")).scripts)).toEqual(expect.arrayContaining(named));
});
