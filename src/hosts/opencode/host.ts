import type { Host } from "../host.js";

export const opencode: Host = {
  title: "OpenCode",
  program: "opencode",
  install: "npm install -g opencode-ai",
  reportsCost: true,
  signIn: 'Sign in with "opencode auth login"',
  heldToList: true,
  toolRule: /^tool:\w+$/,
  projectSettings: [".opencode", "opencode.json", "opencode.jsonc"],
  identity: { variables: ["OPENCODE"] },
  loadClient: async () => (await import("./client.js")).client,
  loadHome: async () => (await import("./home.js")).home,
};
