// How a project installs its dependencies, as its own files say.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { unlessMissing } from "./errors.js";
import { shellWord } from "./text.js";
import { nodeManager, pythonManager, type Tracked } from "./toolchain.js";

const LOCK_FILE =
  /(?:^|\/)(?:[^/]+\.lock[b]?|[^/]+[.-]lock\.(?:json|yaml|toml)|npm-shrinkwrap\.json|go\.sum|requirements[^/]*\.txt)$/;
const MANIFEST = /(?:^|\/)(?:package\.json|pyproject\.toml|setup\.(?:py|cfg))$/;

/** The files that decide what gets installed: the lock files, or the manifests of a project that has none. */
export function installInputs<T extends { path: string }>(files: T[]): T[] {
  const locks = files.filter(({ path }) => LOCK_FILE.test(path));
  return locks.length > 0 ? locks : files.filter(({ path }) => MANIFEST.test(path));
}

const textOf = (root: string, file: string): string =>
  unlessMissing(() => readFileSync(join(root, file), "utf8")) ?? "";

function nodeInstall(root: string, tracked?: Tracked): string | undefined {
  if (!existsSync(join(root, "package.json"))) return undefined;
  const manager = nodeManager(root, tracked);
  if (manager === "yarn" && /^__metadata:/m.test(textOf(root, "yarn.lock"))) return "yarn install --immutable";
  if (manager) return manager === "npm" ? "npm ci" : `${manager} install --frozen-lockfile`;
  const hasDependencies = /"(?:dev)?dependencies"\s*:\s*\{\s*"/i.test(textOf(root, "package.json"));
  return hasDependencies ? "npm install --no-package-lock" : undefined;
}

/** No extra is installed by default, and many projects keep their test runner in one. */
function extraWithPytest(root: string): string | undefined {
  try {
    const { project } = parse(textOf(root, "pyproject.toml")) as { project?: Record<string, object> };
    const extras = Object.entries(project?.["optional-dependencies"] ?? {});
    return extras.find(([, packages]) => /"pytest\b/.test(JSON.stringify(packages)))?.[0];
  } catch {
    // The installer says what is wrong with the file.
    return undefined;
  }
}

function pythonInstall(root: string, tracked?: Tracked): string | undefined {
  const manager = pythonManager(root, tracked);
  if (!manager) return undefined;
  const [command, flag] = manager === "uv" ? ["uv sync --frozen", "--extra"] : ["poetry install -n", "--extras"];
  const extra = extraWithPytest(root);
  return extra ? `${command} ${flag} ${shellWord(extra)}` : command;
}

/** The command that installs what the lock files at the root name, without changing them. */
export function installCommand(root: string, tracked?: Tracked): string | undefined {
  return [nodeInstall(root, tracked), pythonInstall(root, tracked)].filter(Boolean).join(" && ") || undefined;
}
