import { type Command, command, lazy } from "../../terminal/command.js";

export const commands: Command[] = [
  command({
    name: "mcp",
    summary: "Serve the tools of a turn to an agent, over MCP on stdin and stdout",
    flags: { "--allow <command>…": 'a check that the agent may add without asking, such as "npm test" or "make *"' },
    examples: ['loopx mcp --allow "npm test"'],
    run: lazy(() => import("../../mcp/server.js"), "serve"),
    ownsStdout: true,
    text: () => "",
  }),
];
