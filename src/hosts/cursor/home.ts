import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { configHomeOf, homeOf } from "../../system/sandbox/credentials.js";
import type { Home } from "../../system/sandbox/stand-in.js";

export function home(env: Environment): Home {
  return {
    folder: env.CURSOR_CONFIG_DIR || join(homeOf(env), ".cursor"),
    settings: /^(.+\.json|commands|rules|skills)$/,
    signIn: [join(configHomeOf(env), "cursor", "auth.json")],
    needs: (name) => name.startsWith("CURSOR_"),
    variables: (standIn) => ({ CURSOR_CONFIG_DIR: standIn, CURSOR_DATA_DIR: standIn }),
  };
}
