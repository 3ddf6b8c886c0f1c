import type { Workflow } from "../workflow.js";

export const research: Workflow = {
  name: "research",
  summary: "Propose, measure and promote hypotheses",
  recordOf: (goal) => `research ${goal}`,
  loadCommands: () => import("./commands.js"),
  loadPresets: () => import("./preset.js"),
};
