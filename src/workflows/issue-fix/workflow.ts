import type { Workflow } from "../workflow.js";

export const issueFix: Workflow = {
  name: "issue-fix",
  summary: "Take a GitHub issue to a merged pull request",
  recordOf: (goal) => `issue-fix:${goal}`,
  deliversItself: true,
  loadCommands: () => import("./commands.js"),
  loadPresets: () => import("./preset.js"),
  loadWatch: () => import("./watch.js"),
};
