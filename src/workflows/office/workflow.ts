import type { Workflow } from "../workflow.js";

export const office: Workflow = {
  name: "office",
  summary: "Turn mail into todos, and send approved drafts",
  loadCommands: () => import("./commands.js"),
  loadPresets: () => import("./preset.js"),
};
