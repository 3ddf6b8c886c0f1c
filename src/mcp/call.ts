// One tool call: a session of its own, the operation, and a result in the shape that --json prints.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { allowanceOf } from "../kernel/gate/allowance.js";
import { actingAs, closeSession, isConnected, type Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { reportable } from "../system/errors.js";
import { locateProject } from "../system/project.js";
import { projectCommands } from "../system/toolchain.js";
import type { Tool } from "./tools.js";

function inputOf(args: Record<string, unknown>): never {
  const camel = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(args).map(([key, value]) => [camel(key), value])) as never;
}

/**
 * Limits the commands that the caller may have loopx run, because the server runs outside the host's sandbox. The
 * caller gets `allow`, and either what a runner allowed for its turn or the project's own test and build commands.
 */
async function confined(session: Session, tool: Tool, allow: string[]): Promise<Session> {
  const ofTurn = !tool.readOnly && isConnected(session) ? allowanceOf(await lookAt(session)) : undefined;
  return actingAs(session, { allowed: [...allow, ...(ofTurn ?? projectCommands(session.project.workspace))] });
}

function resultOf(body: { ok: boolean } & Record<string, unknown>): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(body) }], structuredContent: body, isError: !body.ok };
}

export async function callTool(
  caller: Session,
  tool: Tool,
  { goal_id, ...args }: Record<string, unknown>,
  allow: string[],
): Promise<CallToolResult> {
  const warnings: string[] = [];
  const log = (text: string): void => {
    if (text.startsWith("warning: ")) warnings.push(text.slice("warning: ".length).trimEnd());
    caller.log(text);
  };
  let session: Session | undefined;
  try {
    // A goal may have been started since the server was.
    const project = caller.project.connected ? caller.project : locateProject(caller.cwd, caller.project.workspace);
    session = { ...caller, project, goalId: (goal_id as string | undefined) ?? caller.goalId, log, connection: {} };
    return resultOf({ ok: true, ...(await tool.run(await confined(session, tool, allow), inputOf(args))), warnings });
  } catch (thrown) {
    const { code, message, hint, details } = reportable(thrown, caller.log);
    return resultOf({ ok: false, ...details, error: { code, message, hint }, warnings });
  } finally {
    if (session) await closeSession(session);
  }
}
