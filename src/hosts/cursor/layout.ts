import { MAX_CONTINUATIONS } from "../hooks/protocol.js";
import { DESCRIPTION, skill } from "../install/instructions.js";
import { jsonPart } from "../install/json-part.js";
import { hook, jsonServer, type Layout } from "../install/layout.js";
import { ownFile } from "../install/text-parts.js";

export const layout: Layout = {
  parts: [
    ownFile(
      ".cursor/rules/loopx.mdc",
      [`description: ${DESCRIPTION}`, "alwaysApply: false"],
      skill("The task is what the user asked loopx to be used for."),
    ),
    jsonPart(".cursor/hooks.json", [
      { at: ["version"], value: 1, shared: true },
      { at: ["hooks", "sessionStart"], command: "loopx hook start", value: hook("start") },
      {
        at: ["hooks", "stop"],
        command: "loopx hook stop",
        value: { ...hook("stop"), loop_limit: MAX_CONTINUATIONS },
      },
    ]),
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor expands it.
    jsonServer(".cursor/mcp.json", { env: { LOOPX_PROJECT: "${workspaceFolder}" } }),
  ],
  steps: ["Open Cursor here, and enable the loopx MCP server.", 'Ask the agent to "use loopx for TASK".'],
};
