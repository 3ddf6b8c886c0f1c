import { join } from "node:path";
import type { Environment } from "../../system/caller.js";
import { isOn } from "../../system/platform/platform.js";
import { homeOf } from "../../system/sandbox/credentials.js";
import type { Home } from "../../system/sandbox/stand-in.js";

export function home(env: Environment): Home {
  const folder = env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");
  return {
    folder,
    settings: /^(settings.*\.json|.+\.md|agents|commands|hooks|output-styles|plugins|rules|skills)$/,
    signIn: [join(folder, ".credentials.json")],
    secretSettings: [join(env.CLAUDE_CONFIG_DIR || homeOf(env), ".claude.json")],
    needs: (name) =>
      /^(ANTHROPIC|CLAUDE)_/.test(name) ||
      Boolean(env.CLAUDE_CODE_USE_BEDROCK && name.startsWith("AWS_")) ||
      Boolean(env.CLAUDE_CODE_USE_VERTEX && name.startsWith("GOOGLE_")),
    variables: (standIn) => ({
      CLAUDE_CONFIG_DIR: standIn,
      CLAUDE_CODE_TMPDIR: join(standIn, "..", "tmp"),
      DISABLE_AUTOUPDATER: "1",
      // Without this, Claude Code refuses to skip its prompts for root.
      IS_SANDBOX: "1",
      // The name of its entry in the Keychain follows from this folder.
      ...(isOn("macos") && {
        CLAUDE_SECURESTORAGE_CONFIG_DIR: env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? "",
      }),
    }),
  };
}
