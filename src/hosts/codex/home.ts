import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { unlessMissing } from "../../system/errors.js";
import { homeOf } from "../../system/sandbox/credentials.js";
import type { Home } from "../../system/sandbox/stand-in.js";

export function home(env: Environment): Home {
  const folder = env.CODEX_HOME || join(homeOf(env), ".codex");
  // A provider of the user's own names the variable that holds its key.
  const isProvidersKey = (name: string): boolean => {
    const settings = unlessMissing(() => readFileSync(join(folder, "config.toml"), "utf8")) ?? "";
    return [...settings.matchAll(/\benv_key\s*=\s*["'](\w+)/g)].some(([, key]) => key === name);
  };
  return {
    folder,
    settings: /^(.+\.(toml|md)|hooks\.json|\.env|agents|prompts|rules|skills)$/,
    signIn: [join(folder, "auth.json")],
    needs: (name) => /^(OPENAI|CODEX)_/.test(name) || isProvidersKey(name),
    variables: (standIn) => ({ CODEX_HOME: standIn, CODEX_SQLITE_HOME: standIn }),
  };
}
