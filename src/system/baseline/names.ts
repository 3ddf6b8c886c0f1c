// What a file's path says about it: whether it is a test, a test runner's settings, or a file that a check names.
import type { FileChange } from "../../kernel/scope/scope.js";

const TEST_FOLDER =
  /(^|\/)(tests?|__tests__|__snapshots__|__mocks__|__fixtures__|specs?|e2e|fixtures|test[-_]?(data|helpers?|utils?|support))\//;
const TEST_NAME =
  /([._-](test|spec)s?(-d)?\.\w+|(^|\/)(test[-_][^/]+|tests?\.\w+|(setupTests|test(Helpers?|Utils?|Setup))\.\w+)|[a-z]Tests?\.\w+|\.snap|\.golden|\.bats)$/;

/** A test, or a helper or data of tests. */
export function isTestFile(path: string): boolean {
  return !path.startsWith(".github/") && (TEST_FOLDER.test(path) || TEST_NAME.test(path));
}

/** A program that a runner would take for a test by its name. */
export const isTestProgram = (path: string): boolean => TEST_NAME.test(path) && /\.([cm]?[jt]sx?|py|go|rs)$/.test(path);

const SETTINGS = [
  /(vitest|jest|ava|karma|playwright|cypress|wdio|web-test-runner)\.([\w-]+\.)?(config|conf|workspace|setup)\.[\w.]+/,
  /\.(mocharc|taprc|c8rc|nycrc|coveragerc|rspec)(\.\w+)?|mocha\.opts|jasmine\.json|node\.config\.json/,
  // A package manager's settings choose the shell and the flags with which a script runs.
  /\.npmrc|bunfig\.toml|\.cargo\/config(\.toml)?|nextest\.toml|phpunit\.xml(\.dist)?/,
  /\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|conftest\.py/,
  // Python loads these by itself, or in place of the runner.
  /(site|user)customize\.py|(_?pytest|unittest)(\.py|\/__(init|main)__\.py)/,
].map(({ source }) => new RegExp(`(^|/)(${source})$`));

/** A file that holds nothing but a test runner's settings. */
export function isSettingsFile(path: string): boolean {
  return SETTINGS.some((pattern) => pattern.test(path));
}

export function wordsOf(command: string): string[] {
  return command
    .split(/::|[\s'"`;&|()<>=,]+/)
    .map((word) => word.replace(/^\.\/|\/$/g, ""))
    .filter(Boolean);
}

/** Words that say how a command runs, and not what it runs on. */
const VERB =
  /^(tests?|run|exec|discover|node|np[mx]|pnpm|yarn|bun|deno|python3?|uv|poetry|go|cargo|make|just|(ba)?sh|cd|pytest|unittest|vitest|jest|mocha|ava|tape?|tsx)$/;

/** Whether one of the words names the file: by its path, as a Python module, or by its name as a filter does. */
export function namesFile(words: ReadonlySet<string>, path: string): boolean {
  const bare = path.replace(/\.[^./]+$/, "");
  const stem = bare.slice(bare.lastIndexOf("/") + 1);
  const isEnd = (word: string): boolean => word.includes(".") && path.endsWith(`/${word}`);
  return (
    [path, bare, bare.replaceAll("/", "."), stem, stem.replace(/\.(test|spec)$/, "")].some(
      (name) => words.has(name) && !VERB.test(name),
    ) || [...words].some(isEnd)
  );
}

const CHECK_CONFIG: [command: RegExp, file: RegExp][] = [
  [/\b(npm|npx|pnpm|yarn|bun)\b/, /^(package\.json|(vitest|jest)\.config\.\w+|tsconfig\.json)$/],
  [/\bmake\b/, /^(GNUm|[Mm])akefile$/],
  [/\b(pytest|tox)\b/, /^(pytest\.ini|tox\.ini|pyproject\.toml|setup\.cfg)$/],
];

/** The same changes, each marked with what its file means to these check commands. */
export function withRoles(changes: readonly FileChange[], commands: readonly (string | undefined)[]): FileChange[] {
  const text = commands.join(" ");
  const scripts = new Set(wordsOf(text));
  const settings = CHECK_CONFIG.filter(([command]) => command.test(text));
  return changes.map((change) => ({
    ...change,
    isTest: isTestFile(change.path) || /(^|\/)conftest\.py$/.test(change.path),
    decidesCheck: scripts.has(change.path) || settings.some(([, file]) => file.test(change.path)),
  }));
}
