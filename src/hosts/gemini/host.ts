import type { Host } from "../host.js";

export const gemini: Host = {
  title: "Gemini CLI",
  program: "gemini",
  install: "npm install -g @google/gemini-cli",
  reportsCost: false,
  signIn: 'Sign in with "gemini" or set GEMINI_API_KEY',
  heldToList: true,
  toolRule: /^tool:\w+$/,
  projectSettings: [".gemini"],
  identity: { variables: ["GEMINI_CLI"] },
  loadClient: async () => (await import("./client.js")).client,
  loadHome: async () => (await import("./home.js")).home,
};
