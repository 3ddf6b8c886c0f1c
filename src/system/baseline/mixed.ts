// Files that hold both work and baseline: a manifest has dependencies beside a runner's settings, and a Rust source
// file has its tests inside. Each function gives the work's text with the baseline's part of the other text.
import { isDeepStrictEqual } from "node:util";
import { partRust } from "./rust.js";
import type { Entries } from "./scripts.js";
import { makefileWith, scriptsWith, scriptsWithoutTests } from "./scripts.js";

/** Gives `work` itself when the two have the same baseline part. */
export type Mix = (baseline: string, work: string, command: string) => string | Promise<string>;

type Table = Record<string, unknown>;

const tableAt = (value: unknown): Table => (typeof value === "object" && value !== null ? (value as Table) : {});

/** A copy of `work` with the values at these paths taken from `baseline`. */
function withValues(baseline: Table, work: Table, paths: string[][]): Table {
  const result = { ...work };
  for (const [key, ...rest] of paths as [string, ...string[]][]) {
    const value = rest.length > 0 ? withValues(tableAt(baseline[key]), tableAt(result[key]), [rest]) : baseline[key];
    if (value === undefined) delete result[key];
    else if (rest.length === 0 || key in result || Object.keys(value as Table).length > 0) result[key] = value;
  }
  return result;
}

const PACKAGE_KEYS = ["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc"].map((key) => [key]);

const packageJson: Mix = (baseline, work, command) => {
  const [old, fresh] = [baseline, work].map((text) => tableAt(JSON.parse(text.trim() || "{}"))) as [Table, Table];
  const mixed = withValues(old, fresh, PACKAGE_KEYS);
  const scripts = scriptsWith(tableAt(old.scripts) as Entries, tableAt(fresh.scripts) as Entries, command);
  if (!isDeepStrictEqual(scripts, tableAt(fresh.scripts))) mixed.scripts = scripts;
  return isDeepStrictEqual(mixed, fresh) ? work : `${JSON.stringify(mixed, null, 2)}\n`;
};

/** The package.json of a new package, whose tests are taken away. */
export const newPackageJson: Mix = (_, work) => {
  const fresh = tableAt(JSON.parse(work.trim() || "{}"));
  const scripts = scriptsWithoutTests(tableAt(fresh.scripts) as Entries);
  return isDeepStrictEqual(scripts, tableAt(fresh.scripts))
    ? work
    : `${JSON.stringify({ ...fresh, scripts }, null, 2)}\n`;
};

const rust: Mix = (baseline, work) => {
  const [old, fresh] = [partRust(baseline), partRust(work)];
  return isDeepStrictEqual(old.tests, fresh.tests) ? work : `${[fresh.rest, ...old.tests].join("\n")}\n`;
};

function toml(keys: string[]): Mix {
  return async (baseline, work) => {
    const { parse, stringify } = await import("smol-toml");
    const fresh = parse(work);
    const mixed = stringify(
      withValues(
        parse(baseline),
        fresh,
        keys.map((key) => key.split(".")),
      ),
    );
    return isDeepStrictEqual(parse(mixed), fresh) ? work : `${mixed}\n`;
  };
}

/** For a baseline that is whole stretches of text, which a global pattern finds. */
function stretches(pattern: RegExp): Mix {
  return (baseline, work) => {
    const [old, fresh] = [baseline, work].map((text) =>
      (text.match(pattern) ?? []).map((part) => part.trim()).join("\n"),
    );
    return old === fresh ? work : `${work.replace(pattern, "")}\n${old}\n`;
  };
}

/** Vite's settings are a program, so they are all baseline as soon as they say anything about tests. */
const vite: Mix = (baseline, work) => ([baseline, work].some((text) => /\btest\s*:/.test(text)) ? baseline : work);

const MIXED: [path: RegExp, mix: Mix][] = [
  [/(^|\/)package\.json$/, packageJson],
  [/(^|\/)pyproject\.toml$/, toml(["tool.pytest", "tool.coverage", "tool.tox", "project.entry-points.pytest11"])],
  [/(^|\/)Cargo\.toml$/, toml(["test", "package.autotests", "lib.test", "lib.doctest", "lib.harness"])],
  [/(^|\/)setup\.cfg$/, stretches(/^\[(tool:pytest|pytest|coverage:\w+)\].*(\n(?!\[).*)*/gm)],
  [/(^|\/)((GNUm|[Mm])akefile|\.?[Jj]ustfile)$|\.mk$/, makefileWith],
  [/(^|\/)vite\.config\.\w+$/, vite],
  [/\.rs$/, rust],
];

export function mixFor(path: string): Mix | undefined {
  return MIXED.find(([pattern]) => pattern.test(path))?.[1];
}
