import { PROJECT_RULES, skill } from "../install/instructions.js";
import { groupedHooks, type Layout, SKILL_HEAD } from "../install/layout.js";
import { markdownBlock, ownFile, tomlServer } from "../install/text-parts.js";

const GOAL_COMMAND =
  "/goal Advance this project's loopx goal. Begin each turn with `loopx doctor`. While it says continue or repair, do one turn as AGENTS.md describes. On wait or ask, tell me why and mark this goal blocked. On stop, mark it complete.";

export const layout: Layout = {
  parts: [
    ownFile(".agents/skills/loopx/SKILL.md", SKILL_HEAD, skill("The task is the rest of the user's message.")),
    markdownBlock("AGENTS.md", PROJECT_RULES),
    groupedHooks(".codex/hooks.json"),
    tomlServer(".codex/config.toml"),
  ],
  steps: [
    "Open Codex here, trust the project and review its two hooks. Until then Codex skips them silently.",
    "Type $loopx TASK to start a goal. To keep one going, type:",
    GOAL_COMMAND,
  ],
};
