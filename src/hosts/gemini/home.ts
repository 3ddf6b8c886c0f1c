import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { homeOf } from "../../system/sandbox/credentials.js";
import type { Home } from "../../system/sandbox/stand-in.js";

export function home(env: Environment): Home {
  const folder = join(env.GEMINI_CLI_HOME || homeOf(env), ".gemini");
  return {
    folder,
    subfolder: ".gemini",
    settings: /^((settings|google_accounts)\.json|installation_id|.+\.md|agents|commands|extensions|policies|skills)$/,
    signIn: ["oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json"].map((name) => join(folder, name)),
    secretSettings: [join(folder, ".env")],
    needs: (name) =>
      /^(GEMINI_|GOOGLE_API_KEY$)/.test(name) || Boolean(env.GOOGLE_GENAI_USE_VERTEXAI && name.startsWith("GOOGLE_")),
    // Its own sandbox cannot start inside loopx's, and in a folder that it does not trust it reads no instructions.
    variables: (standIn) => ({ GEMINI_CLI_HOME: standIn, GEMINI_SANDBOX: "false", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
  };
}
