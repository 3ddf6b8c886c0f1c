import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { homeOf } from "../../system/sandbox/credentials.js";
import type { Home } from "../../system/sandbox/stand-in.js";

export function home(env: Environment): Home {
  const folder = env.COPILOT_HOME || join(homeOf(env), ".copilot");
  return {
    folder,
    settings: /^((settings|lsp-config)\.json|.+\.md|agents|hooks|instructions|skills)$/,
    // Its token shares config.json with settings, so a turn gets a copy and nothing is handed back.
    signIn: [],
    secretSettings: [join(folder, "config.json"), join(folder, "mcp-config.json")],
    // It would take GH_TOKEN too, but with that the agent could push.
    needs: (name) => name.startsWith("COPILOT_"),
    variables: (standIn) => ({ COPILOT_HOME: standIn }),
  };
}
