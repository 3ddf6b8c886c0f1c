import type { Workflow } from "../workflow.js";

export const issueFix: Workflow = {
  name: "issue-fix",
  summary: "Take a GitHub issue to a merged pull request",
  commands: () => import("./commands.js"),
  presets: () => import("./preset.js"),
  watch: () => import("./watch.js"),
};
