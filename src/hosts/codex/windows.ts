import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import type { Environment } from "../../system/caller.js";
import { isOn } from "../../system/platform/platform.js";
import { home } from "./home.js";

function choosesSandbox(folder: string): boolean {
  try {
    const { windows } = parse(readFileSync(join(folder, "config.toml"), "utf8"));
    return (windows as { sandbox?: unknown } | undefined)?.sandbox !== undefined;
  } catch {
    // Most folders have no such file, and Codex itself reports one that is not TOML.
    return false;
  }
}

/**
 * On Windows, Codex writes no file until one of its two sandboxes is chosen. This chooses the one that needs no
 * administrator, unless the user has chosen. Their own arguments come later, and so win.
 */
export function windowsSandbox(workspace: string, env: Environment = {}): string[] {
  if (!isOn("windows") || [home(env).folder, join(workspace, ".codex")].some(choosesSandbox)) return [];
  return ["-c", "windows.sandbox=unelevated"];
}
