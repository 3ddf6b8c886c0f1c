// A client of `loopx mcp`.
import { createInterface } from "node:readline";
import { expect } from "vitest";
import type { CallOptions, Sandbox } from "./sandbox.js";

export async function connect(box: Sandbox, flags: string[] = [], options: CallOptions = {}, name = "test") {
  const server = box.start(["mcp", ...flags], options);
  const waiting = new Map<number, (line: string) => void>();
  // Parsing every line also proves that stdout holds nothing but protocol.
  createInterface({ input: server.child.stdout }).on("line", (line) => waiting.get(JSON.parse(line).id)?.(line));
  const request = async (method: string, params: object = {}) => {
    const id = waiting.size + 1;
    server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return JSON.parse(await new Promise<string>((resolve) => waiting.set(id, resolve))).result;
  };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name, version: "1" } });
  const call = async (tool: string, args: object = {}, _meta?: object) => {
    const result = await request("tools/call", { name: tool, arguments: args, _meta });
    expect(result.isError, result.content[0].text).toBe(!result.structuredContent?.ok);
    return result.structuredContent;
  };
  return { ...server, request, call };
}
