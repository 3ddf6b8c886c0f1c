// Which files are tests, and which decide what a check runs, going by their names.
import type { FileChange } from "../kernel/scope/scope.js";

const TEST_FILE =
  /(^|\/)(tests?|__tests__|__snapshots__|specs?|e2e)\/|[._-](test|spec)s?\.\w+$|(^|\/)(test_[^/]+|conftest\.py|test\.\w+)$|[a-z]Tests?\.\w+$/;

const CHECK_CONFIG: [command: RegExp, file: RegExp][] = [
  [/\b(npm|npx|pnpm|yarn|bun)\b/, /^(package\.json|(vitest|jest)\.config\.\w+|tsconfig\.json)$/],
  [/\bmake\b/, /^(GNUm|[Mm])akefile$/],
  [/\b(pytest|tox)\b/, /^(pytest\.ini|tox\.ini|pyproject\.toml|setup\.cfg)$/],
];

/** The same changes, each marked with what its file means to these check commands. */
export function withRoles(changes: readonly FileChange[], commands: readonly (string | undefined)[]): FileChange[] {
  const text = commands.join(" ");
  const scripts = new Set(text.split(/[\s'";&|()<>=]+/).map((word) => word.replace(/^\.\//, "")));
  const settings = CHECK_CONFIG.filter(([command]) => command.test(text));
  return changes.map((change) => ({
    ...change,
    isTest: TEST_FILE.test(change.path),
    decidesCheck: scripts.has(change.path) || settings.some(([, file]) => file.test(change.path)),
  }));
}
