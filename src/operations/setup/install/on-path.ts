import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Environment } from "../../../system/caller.js";

export const NOT_ON_PATH = "There is no loopx on PATH, so the host's hooks, skill and MCP server cannot start it.";

export function isOnPath(env: Environment): boolean {
  return (env.PATH ?? env.Path ?? "").split(delimiter).some((dir) => dir && existsSync(join(dir, "loopx")));
}
