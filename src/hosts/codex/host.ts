import type { Host } from "../host.js";

const SESSION_VARIABLES = ["CODEX_THREAD_ID", "CODEX_SESSION_ID"];
const SANDBOX_VARIABLES = ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"];

export const codex: Host = {
  title: "Codex",
  program: "codex",
  install: "npm install -g @openai/codex",
  reportsCost: false,
  signIn: 'Sign in with "codex login", or check its provider\'s key',
  exampleFlags: ['--allow "npm install *"', "--allow network"],
  toolRule: /^network$/,
  projectSettings: [".codex"],
  identity: {
    variables: [...SESSION_VARIABLES, "CODEX_TOOL_CALL_ID", "CODEX_CI", ...SANDBOX_VARIABLES],
    sessionVariables: SESSION_VARIABLES,
    sandboxVariables: SANDBOX_VARIABLES,
    // A Codex that Claude Code starts inherits Claude Code's variables.
    precedence: 1,
    // Its session ids start with a timestamp.
    distinctEnd: "end",
    // Codex gives an MCP server almost no environment, but names its thread in each call.
    mcpSessionKey: "threadId",
  },
  loadClient: async () => (await import("./client.js")).client,
  loadHome: async () => (await import("./home.js")).home,
  loadHooks: async () => (await import("./hooks.js")).hooks,
  loadLayout: async () => (await import("./layout.js")).layout,
};
