import type { Host } from "../host.js";

export const copilot: Host = {
  title: "Copilot CLI",
  program: "copilot",
  install: "npm install -g @github/copilot",
  reportsCost: false,
  signIn: 'Sign in with "copilot login" or set COPILOT_GITHUB_TOKEN',
  heldToList: true,
  toolRule: /^tool:\w+$/,
  projectSettings: [".github/hooks", ".github/copilot", ".github/extensions", ".github/mcp.json"],
  identity: { variables: ["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"], sessionVariables: ["COPILOT_AGENT_SESSION_ID"] },
  loadClient: async () => (await import("./client.js")).client,
  loadHome: async () => (await import("./home.js")).home,
};
