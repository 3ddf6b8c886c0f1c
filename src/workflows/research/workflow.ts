import type { Workflow } from "../workflow.js";

export const research: Workflow = {
  name: "research",
  summary: "Propose, measure and promote hypotheses",
  recordOf: (goal) => `research ${goal}`,
  verdictsCommand: "loopx research board",
  loadCommands: () => import("./commands.js"),
  loadPresets: () => import("./preset.js"),
};
