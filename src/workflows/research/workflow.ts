import type { Workflow } from "../workflow.js";

export const research: Workflow = {
  name: "research",
  summary: "Propose, measure and promote hypotheses",
  commands: () => import("./commands.js"),
  presets: () => import("./preset.js"),
};
