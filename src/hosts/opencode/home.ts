import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { unlessMissing } from "../../system/errors.js";
import { configHomeOf, homeOf } from "../../system/sandbox/credentials.js";
import type { Home } from "../../system/sandbox/stand-in.js";

const PROVIDERS_KEY =
  /^(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI|CEREBRAS|TOGETHER)_API_KEY$/;

export function home(env: Environment): Home {
  const folder = join(configHomeOf(env), "opencode");
  const data = join(env.XDG_DATA_HOME || join(homeOf(env), ".local/share"), "opencode");
  const configs = ["opencode.json", "opencode.jsonc", "config.json"].map((name) => join(folder, name));
  // Any other provider's key is named in the settings.
  const isNamed = (name: string): boolean =>
    configs.some((path) => unlessMissing(() => readFileSync(path, "utf8"))?.includes(`{env:${name}}`));
  return {
    folder,
    subfolder: "opencode",
    settings: /^(.+\.md|package(-lock)?\.json|node_modules|(agent|command|mode|plugin|skill|tool)s?)$/,
    signIn: [join(data, "auth.json"), join(data, "mcp-auth.json")],
    secretSettings: configs,
    needs: (name) => name.startsWith("OPENCODE_") || PROVIDERS_KEY.test(name) || isNamed(name),
    // It has no variable of its own that moves these folders, and it writes to both as it starts.
    variables: (standIn) => ({ XDG_CONFIG_HOME: standIn, XDG_DATA_HOME: standIn, OPENCODE_DISABLE_AUTOUPDATE: "1" }),
  };
}
