import type { Workflow } from "../workflow.js";

export const office: Workflow = {
  name: "office",
  summary: "Turn mail into todos, and send approved drafts",
  commands: () => import("./commands.js"),
  presets: () => import("./preset.js"),
};
