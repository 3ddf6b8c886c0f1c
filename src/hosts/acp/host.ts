import type { Host } from "../host.js";

export const acp: Host = {
  title: "The ACP agent",
  install: "see https://agentclientprotocol.com",
  reportsCost: false,
  signIn: "Sign in to it, or give it its key, which in the sandbox takes --allow-env or --allow-read",
  heldToList: true,
  toolRule: /^tool:\w+$/,
  loadClient: async () => (await import("./client.js")).acpClient(),
};
