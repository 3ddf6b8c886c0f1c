// The MCP server on standard input and output.
import { randomUUID } from "node:crypto";
import { type InputOf, list, object, optional, parse, text } from "../operations/core/input.js";
import type { Session } from "../operations/core/session.js";
import { VERSION } from "../system/version.js";
import { callTool } from "./call.js";
import { callerOf } from "./caller.js";
import { fromJsonSchema, McpServer, StdioServerTransport, serveStdio } from "./sdk.js";
import { GOAL_ID, TOOLS } from "./tools.js";

const INSTRUCTIONS = `loopx keeps a goal, its todos, evidence and budget across sessions. One turn is: should_run, todo_claim, the work, todo_update, spend_slot. When should_run is false, stop and say why. If existing tests had to change, say why in tests_changed; if the work cannot be done honestly, use the status blocked. Only a person answers a gate. Hints name shell commands: "loopx todo claim" is the tool todo_claim, and "loopx todo complete" is todo_update with the status done.`;

const serveInput = () => object({ allow: optional(list(text())) });

function serverFor(session: Session, allow: string[], running: Set<Promise<unknown>>): McpServer {
  const server = new McpServer({ name: "loopx", version: VERSION }, { instructions: INSTRUCTIONS });
  const connectionId = randomUUID();
  for (const tool of TOOLS) {
    const { name, description, properties, required = [], readOnly = false } = tool;
    const schema = {
      type: "object",
      properties: { ...properties, goal_id: GOAL_ID },
      required,
      additionalProperties: false,
    } as const;
    const inputSchema = fromJsonSchema<Record<string, unknown>>(schema);
    // Codex refuses a tool that lacks these annotations. The journal is only appended to, so no call destroys state.
    const annotations = { readOnlyHint: readOnly, destructiveHint: false, openWorldHint: false };
    server.registerTool(name, { description, inputSchema, annotations }, (args, { mcpReq }) => {
      const clientName = server.server.getClientVersion()?.name;
      const actor = callerOf(session, { meta: mcpReq._meta, clientName, connectionId });
      const call = callTool({ ...session, actor, signal: () => mcpReq.signal }, tool, args, allow);
      running.add(call);
      return call.finally(() => running.delete(call));
    });
  }
  return server;
}

/** Resolves once the client has gone or a signal came, and every call has ended its children. */
export async function serve(session: Session, input: InputOf<typeof serveInput> = {}): Promise<object> {
  const { allow = [] } = parse(serveInput(), input);
  const running = new Set<Promise<unknown>>();
  const transport = new StdioServerTransport();
  const onerror = (error: Error): void => session.log(`mcp: ${error.message}\n`);
  const handle = serveStdio(() => serverFor(session, allow, running), { transport, onerror });
  await new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
    session.signal()?.addEventListener("abort", () => resolve());
  });
  await handle.close();
  await Promise.allSettled(running);
  return {};
}
