// Which script entries lead to a test runner: in package.json, in a Makefile, or as a script of their own.
import { isTestFile, wordsOf } from "./names.js";

const RUNNER =
  /\b(vitest|jest|mocha|ava|tape?|uvu|jasmine|karma|bats|py\.?test|unittest|nose2|tox|nox|nextest|ctest|rspec|phpunit|prove)\b|\s--test\b|node:test|\b(go|cargo|deno|bun|dotnet|mvn|gradlew?|swift|mix|playwright|manage\.py|npm|pnpm|yarn|turbo|nx|lerna|make|just)\s([^\n;&|]*\s)?test\b/;

/** Whether shell text names a runner whose tests loopx can count. */
export const namesRunner = (text: string): boolean =>
  /\b(vitest|jest|mocha|pytest|unittest|(go|cargo) test)\b|\s--test\b/.test(text);

/** A script without its lines of comment. */
export const codeOf = (text: string): string => text.replace(/^\s*(#|\/\/).*/gm, "");

/** Whether shell text starts a test runner, or a test as a program of its own. */
export function startsRunner(text: string): boolean {
  const code = codeOf(text);
  return RUNNER.test(code) || wordsOf(code).some(isTestFile);
}

/** Named pieces of shell text. One may start another by its name. */
export type Entries = Record<string, string>;

/** Entries that a runner is usually behind, even one that is not known here. */
const TEST_ENTRY = /^(tests?|spec|unit|e2e)([:_-].*)?$/;
const PLACEHOLDER = /no test specified/;

/** The entries that this text names. */
export function mentioned(entries: Entries, text: string): string[] {
  const words = wordsOf(text.replace(/\bnpm:/g, "").replace(/[${}]/g, " "));
  const matches = (word: string, name: string): boolean =>
    word === name || (/^\w.*\*$/.test(word) && name.startsWith(word.replace(/\*+$/, "")));
  return Object.keys(entries).filter((name) => words.some((word) => matches(word, name)));
}

/** The entries that this text starts, at any depth. */
export function reachedFrom(entries: Entries, text: string): Set<string> {
  const reached = new Set(mentioned(entries, text));
  for (const name of reached) for (const next of mentioned(entries, entries[name] as string)) reached.add(next);
  return reached;
}

export function leadingToRunner(entries: Entries): Set<string> {
  const starts = (name: string): boolean => {
    const text = entries[name] as string;
    return !PLACEHOLDER.test(text) && (TEST_ENTRY.test(name) || startsRunner(text));
  };
  return new Set(
    Object.keys(entries).filter(
      (name) => starts(name) || [...reachedFrom(entries, entries[name] as string)].some(starts),
    ),
  );
}

/** `work`'s scripts, with those that lead to a runner, and their hooks, as in `baseline`. */
export function scriptsWith(baseline: Entries, work: Entries, command: string): Entries {
  const leading = leadingToRunner(baseline);
  const named = reachedFrom(work, command);
  const isHook = (name: string): boolean => /^(pre|post)/.test(name) && leading.has(name.replace(/^(pre|post)/, ""));
  // An added script has an effect only as a hook, or when an old one starts it by a pattern.
  const started = new Set([...leading].flatMap((name) => mentioned(work, baseline[name] as string)));
  const isPart = (name: string): boolean =>
    name in baseline
      ? leading.has(name) || isHook(name)
      : isHook(name) || (started.has(name) && TEST_ENTRY.test(name) && !named.has(name));
  return Object.fromEntries([
    ...Object.entries(work).filter(([name]) => !isPart(name)),
    ...Object.entries(baseline).filter(([name]) => isPart(name)),
  ]);
}

/** A new package has no tests in the baseline, so its entries for them have nothing to do. */
export function scriptsWithoutTests(scripts: Entries): Entries {
  return { ...scripts, ...Object.fromEntries([...leadingToRunner(scripts)].map((name) => [name, "exit 0"])) };
}

/** A Makefile's lines, with each recipe and each continued line joined to what it belongs to. */
function blocksOf(makefile: string): { name?: string; isRule: boolean; text: string }[] {
  return makefile.split(/(?<!\\\r?\n)(?<=\n)(?![\t ]+\S)/).map((text) => {
    const [, name, sign] = /^(?:export |override )?([\w./-]+)[^:=\n]*?([:?+!]*=|:)/.exec(text) ?? [];
    return { name, isRule: sign === ":", text: text.endsWith("\n") ? text : `${text}\n` };
  });
}

/** A Makefile's rules, and the values of its variables. */
export function makeEntries(makefile: string): Entries {
  const entries = new Map<string, string>();
  for (const { name, isRule, text } of blocksOf(makefile))
    if (name && !name.startsWith("."))
      entries.set(name, (entries.get(name) ?? "") + (isRule ? text : text.replace(/^[^=]*/, "")));
  return Object.fromEntries(entries);
}

/** `work`, with the rules that lead to a runner, and the variables that steer it, as in `baseline`. */
export function makefileWith(baseline: string, work: string): string {
  const entries = makeEntries(baseline);
  const leading = leadingToRunner(entries);
  const phony = (text: string): string[] => wordsOf((text.match(/^\.PHONY\s*:.*/gm) ?? []).join(" "));
  // Without this mark, a folder named "test" makes its rule look done.
  const unmarked = phony(baseline).filter((name) => leading.has(name) && !phony(work).includes(name));
  const marked = unmarked.length > 0 ? `${work}\n.PHONY: ${unmarked.join(" ")}\n` : work;
  const [old, fresh] = [blocksOf(baseline), blocksOf(marked)];
  const used = wordsOf(
    [...leading]
      .map((name) => entries[name])
      .join(" ")
      .replace(/[${}]/g, " "),
  );
  // A list of source files is the work, even if the tests are built from it.
  const steers = (name: string): boolean =>
    used.includes(name) && /TEST|ARGS|OPTS|RUN|^(PY|PYTHON3?|NODE|GO|CARGO|NPM)$/.test(name);
  const isPart = ({ name }: { name?: string }): boolean =>
    name !== undefined && (leading.has(name) || steers(name) || /^(SHELL|\.IGNORE|MAKEFLAGS|PYTEST_\w+)$/.test(name));
  const parts = old.filter(isPart);
  const textOf = (blocks: typeof old): string => blocks.map(({ text }) => text).join("");
  if (textOf(parts) === textOf(fresh.filter(isPart))) return marked;
  // Each takes the place of its namesake, since the order of a Makefile's lines matters.
  const placed = fresh.flatMap((block, index) =>
    !isPart(block)
      ? block
      : fresh.findIndex(({ name }) => name === block.name) === index
        ? parts.filter(({ name }) => name === block.name)
        : [],
  );
  return textOf([...placed, ...parts.filter((part) => !placed.includes(part))]);
}
