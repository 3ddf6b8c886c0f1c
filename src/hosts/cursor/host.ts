import type { Host } from "../host.js";

export const cursor: Host = {
  title: "Cursor",
  program: "cursor-agent",
  install: "see https://cursor.com/cli",
  reportsCost: false,
  signIn: 'Sign in with "cursor-agent login" or set CURSOR_API_KEY',
  toolRule: /^mcp$/,
  shellRule: /^Shell\((.*)\)$/,
  projectSettings: [".cursor"],
  identity: { variables: ["CURSOR_AGENT"], mcpClientName: /^cursor/i },
  loadClient: async () => (await import("./client.js")).client,
  loadHome: async () => (await import("./home.js")).home,
  loadHooks: async () => (await import("./hooks.js")).hooks,
  loadLayout: async () => (await import("./layout.js")).layout,
};
