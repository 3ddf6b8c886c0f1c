import type { Host } from "../host.js";

export const claude: Host = {
  title: "Claude Code",
  program: "claude",
  install: "npm install -g @anthropic-ai/claude-code",
  reportsCost: true,
  stopSignal: "SIGINT",
  signIn: 'Sign in with "claude" or set ANTHROPIC_API_KEY',
  exampleFlags: [],
  heldToList: true,
  toolRule: /^(mcp__\S+|[A-Z][a-z]\w*(\(.*\))?)$/,
  shellRule: /^(?:Bash|PowerShell)(?:\((.*)\))?$/,
  projectSettings: [".claude", ".mcp.json"],
  identity: {
    variables: ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"],
    sessionVariables: ["CLAUDE_CODE_SESSION_ID"],
  },
  loadClient: async () => (await import("./client.js")).client,
  loadHome: async () => (await import("./home.js")).home,
  loadHooks: async () => (await import("./hooks.js")).hooks,
  loadLayout: async () => (await import("./layout.js")).layout,
};
