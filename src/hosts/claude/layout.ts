import { LOOP, PRE_APPROVED, skill } from "../install/instructions.js";
import { groupedHooks, jsonServer, type Layout, SKILL_HEAD } from "../install/layout.js";
import { markdownBlock, ownFile } from "../install/text-parts.js";
import { shellRules } from "./shells.js";

export const layout: Layout = {
  parts: [
    ownFile(
      ".claude/skills/loopx/SKILL.md",
      [
        ...SKILL_HEAD,
        'argument-hint: "[task]"',
        `allowed-tools: ${shellRules(PRE_APPROVED.map((words) => `loopx ${words}`)).join(", ")}`,
      ],
      skill("The task: $ARGUMENTS"),
    ),
    markdownBlock(".claude/loop.md", LOOP),
    groupedHooks(".claude/settings.json"),
    jsonServer(".mcp.json"),
  ],
  steps: [
    "Open Claude Code here, and accept the loopx MCP server if it asks.",
    "Type /loopx TASK to start a goal, or /loop to keep one going.",
  ],
};
