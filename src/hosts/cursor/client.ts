// Cursor's agent, headless. It takes permissions from .cursor/cli.json only, and has no flag for single commands.

import { isOn } from "../../system/platform/platform.js";
import { type Client, type Reading, total } from "../client.js";
import { verdictOfMessage } from "../wordings.js";

interface Call {
  args?: { command?: string; path?: string };
  result?: { rejected?: unknown; permissionDenied?: unknown };
}

interface Event {
  type?: string;
  subtype?: string;
  message?: { content?: { text?: string }[] };
  tool_call?: Record<string, Call | undefined>;
  is_error?: boolean;
  result?: string;
  usage?: Record<string, unknown>;
}

function read(event: Event, reading: Reading): string[] {
  if (event.type === "assistant" || event.type === "tool_call") reading.acted = true;
  if (event.type === "assistant") return (event.message?.content ?? []).flatMap(({ text }) => text ?? []);
  if (event.type === "tool_call") {
    const [kind = "tool", { args = {}, result = {} } = {}] = Object.entries(event.tool_call ?? {})[0] ?? [];
    const what = args.command ? `$ ${args.command}` : `${kind.replace(/ToolCall$/, "")} ${args.path ?? ""}`.trim();
    if (result.rejected || result.permissionDenied) {
      const rule = args.command ? `Shell(${args.command.split(" ")[0]})` : `Write(${args.path ?? "**"})`;
      reading.denials.push({ what, remedy: `"${rule}" under permissions.allow in .cursor/cli.json, or --allow '*'` });
    }
    return event.subtype === "started" ? [what] : [];
  }
  if (event.type === "result") {
    const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = event.usage ?? {};
    reading.tokens = total(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens);
    reading.verdict = event.is_error ? verdictOfMessage(event.result ?? "its turn failed") : { outcome: "succeeded" };
  }
  return [];
}

export const client: Client = {
  start: ({ prompt, model, commands, tools, args, sandboxed }) => ({
    args: [
      ...["-p", "--trust", "--output-format", "stream-json"],
      ...(sandboxed || commands.includes("*") ? ["--force"] : []),
      ...(sandboxed || tools.includes("mcp") ? ["--approve-mcps"] : []),
      ...(model ? ["--model", model] : []),
      ...args,
      // On Windows its launcher is a batch file, which would cut the prompt at its first line break.
      ...(isOn("windows") ? [] : [prompt]),
    ],
    input: isOn("windows") ? prompt : undefined,
  }),
  reader: () => read,
};
