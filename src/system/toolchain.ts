// The commands that a project's own files say test and build it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "./errors.js";

/** `patterns` are in the form of `--allow`. A tool whose further words name other tasks, as make's do, has no " *". */
type Toolchain = [file: string, sign: RegExp, test: string | undefined, patterns: string[]];

const SCRIPTS = ["build", "lint", "typecheck"];
const NODE_LOCKS = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
  "npm-shrinkwrap.json": "npm",
};
const PYTHON_LOCKS = { "uv.lock": "uv", "poetry.lock": "poetry" };

/** The files that git tracks, by their paths from the root. */
export type Tracked = Pick<ReadonlySet<string>, "has">;

function managerBy(locks: Record<string, string>, root: string, tracked?: Tracked): string | undefined {
  return Object.entries(locks).find(([lock]) => (tracked ? tracked.has(lock) : existsSync(join(root, lock))))?.[1];
}

/** The package managers whose lock files the project has. With `tracked`, no other lock file counts. */
export const nodeManager = (root: string, tracked?: Tracked): string | undefined =>
  managerBy(NODE_LOCKS, root, tracked);
export const pythonManager = (root: string, tracked?: Tracked): string | undefined =>
  managerBy(PYTHON_LOCKS, root, tracked);

function toolchainsOf(root: string): Toolchain[] {
  const manager = nodeManager(root) ?? "npm";
  const test = manager === "bun" ? "bun run test" : `${manager} test`;
  // A new worktree's virtual environment is not active, so its manager has to start pytest.
  const python = pythonManager(root);
  const pytest = python ? `${python} run pytest` : "pytest";
  const pytests = [...new Set([`${pytest} *`, "pytest *", "python -m pytest *", "python3 -m pytest *"])];
  const known: Toolchain[] = [
    ["package.json", /"test"\s*:\s*"(?!echo \\"Error: no test)/, test, [`${test} *`, `${manager} run test *`]],
    ...SCRIPTS.map(
      (name): Toolchain => ["package.json", new RegExp(`"${name}"\\s*:\\s*"`), undefined, [`${manager} run ${name} *`]],
    ),
    ["Cargo.toml", /^/, "cargo test", ["cargo test *", "cargo build *", "cargo check *"]],
    // Without -v, go names no test that passes, so none could be counted.
    ["go.mod", /^/, "go test -v ./...", ["go test *", "go build *", "go vet *"]],
    ["pyproject.toml", /^/, pytest, pytests],
    ["pytest.ini", /^/, pytest, pytests],
    ["Makefile", /^test:/m, "make test", ["make test"]],
    ["Makefile", /^build:/m, undefined, ["make build"]],
    ["pom.xml", /^/, "mvn test", ["mvn test", "mvn compile"]],
    ["gradlew", /^/, "./gradlew test", ["./gradlew test", "./gradlew build"]],
  ];
  return known.filter(([file, sign]) => {
    const text = unlessMissing(() => readFileSync(join(root, file), "utf8"));
    return text !== undefined && sign.test(text);
  });
}

/** The command that runs the project's tests. */
export function suggestCheck(root: string): string | undefined {
  return toolchainsOf(root).find(([, , test]) => test)?.[2];
}

/** Patterns for the commands that test and build the project. */
export function projectCommands(root: string): string[] {
  return toolchainsOf(root).flatMap(([, , , patterns]) => patterns);
}
