// Package managers run what their caches hold. So a project's sandboxes share caches of their own, and nothing that a
// worker puts there ever reaches the person's.
import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../caller.js";
import type { Place } from "../git.js";
import { isOn } from "../platform/platform.js";
import { nodeManager } from "../toolchain.js";
import { homeOf } from "./credentials.js";

/** Each variable that moves a tool's cache, with the cache's folder. */
const MOVED = {
  XDG_CACHE_HOME: "xdg",
  XDG_STATE_HOME: "state",
  npm_config_cache: "npm",
  NPM_CONFIG_CACHE: "npm",
  COREPACK_HOME: "corepack",
  // pnpm keeps here the version of itself that a project asks for.
  PNPM_HOME: "pnpm-home",
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  DENO_DIR: "deno",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  UV_TOOL_DIR: "uv-tools",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  NUGET_PACKAGES: "nuget",
};

/** Links to the person's own files, which stay read-only. The worker may have replaced the folder with a link itself. */
function linkInto(folder: string, from: string, names: string[]): void {
  const wanted = names.filter((name) => existsSync(join(from, name)));
  if (wanted.length === 0) return;
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    rmSync(folder, { force: true });
    mkdirSync(folder, { recursive: true });
  }
  for (const name of wanted)
    if (!lstatSync(join(folder, name), { throwIfNoEntry: false })) symlinkSync(join(from, name), join(folder, name));
}

/** Makes the caches' folder, and gives the variables that lead the tools there. */
export function cachesIn(folder: string, { root, env }: Place): Environment {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const home = homeOf(env);
  const cache = env.XDG_CACHE_HOME || join(home, ".cache");
  linkInto(join(folder, "cargo"), env.CARGO_HOME || join(home, ".cargo"), ["config.toml", "config", "bin"]);
  // Browsers for tests are installed once and then only read.
  linkInto(join(folder, "xdg"), cache, ["ms-playwright", "Cypress"]);
  const store = join(folder, "pnpm");
  const hasPythons = existsSync(env.UV_PYTHON_INSTALL_DIR ?? join(home, ".local/share/uv/python"));
  return {
    ...Object.fromEntries(Object.entries(MOVED).map(([name, part]) => [name, join(folder, part)])),
    // A hard link cannot lead from the cache into the workspace, and uv would warn of that at each install.
    ...(isOn("linux") && { UV_LINK_MODE: env.UV_LINK_MODE ?? "copy" }),
    // npm warns of a setting that it does not know, so only a project that uses pnpm gets these.
    ...(nodeManager(root) === "pnpm" && { npm_config_store_dir: store, pnpm_config_store_dir: store }),
    ...(!hasPythons && { UV_PYTHON_INSTALL_DIR: join(folder, "uv-python") }),
    ...(env.CARGO_TARGET_DIR && { CARGO_TARGET_DIR: join(root, "target") }),
    ...(existsSync(join(root, "pom.xml")) && {
      MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} -Dmaven.repo.local=${join(folder, "maven")}`.trim(),
    }),
  };
}
