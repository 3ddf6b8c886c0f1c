// Claude Code, headless. Its stream gives tokens with each reply, and the cost only at the end.
import { SECOND_MS } from "../../kernel/limits.js";
import { type Client, type Denial, type Launch, liftedBy, type Reader, readOutput, total } from "../client.js";
import { patternsFor } from "../patterns.js";
import { SHELLS, shellRules } from "./shells.js";
import { type Result, type Retry, verdictOfResult, verdictOfRetry } from "./verdict.js";

type ToolInput = Record<string, string | undefined>;

interface Event extends Result, Retry {
  type?: string;
  subtype?: string;
  message?: {
    id?: string;
    model?: string;
    content?: {
      type?: string;
      text?: string;
      name?: string;
      input?: ToolInput;
      content?: string | { text?: string }[];
    }[];
    usage?: Record<string, unknown>;
  };
  rate_limit_info?: { status?: string; resetsAt?: number; isUsingOverage?: boolean };
  total_cost_usd?: number;
  usage?: Record<string, unknown>;
  modelUsage?: Record<string, Record<string, unknown>>;
  permission_denials?: { tool_name: string; tool_input?: ToolInput }[];
}

/** A company's settings can forbid the mode that skips all prompts, and these rules then stand in for it. */
const EVERY_TOOL = [...SHELLS, "Read", "Edit", "Write", "WebFetch", "WebSearch"];

/** `input_tokens` leaves the cached ones out, so each token is in exactly one of these. */
function tokensOf(usage: Record<string, unknown> = {}): number | undefined {
  return total(
    usage.input_tokens,
    usage.cache_creation_input_tokens,
    usage.cache_read_input_tokens,
    usage.output_tokens,
  );
}

function action(tool: string | undefined, input: ToolInput = {}): string {
  if (SHELLS.includes(tool ?? "")) return `$ ${input.command}`;
  return `${tool} ${input.file_path ?? input.pattern ?? input.url ?? input.query ?? input.description ?? ""}`.trim();
}

function denial(tool: string, input: ToolInput | undefined, { commands }: Launch): Denial {
  const what = action(tool, input);
  const allow = SHELLS.includes(tool) ? patternsFor(input?.command ?? "", commands) : [tool];
  // An approval never allows every command. Only the flag does.
  return allow.length > 0 ? liftedBy(what, allow) : { what, remedy: "--allow '*'" };
}

function reader(launch: Launch): Reader {
  // A reply comes as one event for each of its blocks, and each repeats the reply's usage.
  const replies = new Map<string | undefined, number | undefined>();
  let replyError: string | undefined;
  let resetAt: number | undefined;
  return (event: Event, reading) => {
    if (event.type === "assistant") {
      replyError = event.error;
      // The client words its own errors as replies.
      if (!event.error && event.message?.model !== "<synthetic>") {
        reading.acted = true;
        // A reply shows that the limit, if one was reported, does not stop requests.
        resetAt = undefined;
      }
      replies.set(event.message?.id, tokensOf(event.message?.usage));
      reading.tokens = total(...replies.values());
      return (event.message?.content ?? []).flatMap((block) =>
        block.type === "tool_use" ? action(block.name, block.input) : (block.text ?? []),
      );
    }
    if (event.type === "user") {
      for (const { content = [] } of event.message?.content ?? [])
        readOutput(launch, reading, typeof content === "string" ? content : content.map(({ text }) => text).join("\n"));
    }
    if (event.subtype === "api_retry") {
      // Once the agent has begun, the client's retries run out by themselves: stopping it would lose the turn's cost.
      if (!reading.acted) reading.verdict ??= verdictOfRetry(event);
      return [`retrying after ${event.error_status ? event.error : "a failed connection"}`];
    }
    if (event.rate_limit_info) {
      // On extra usage the plan's limit reads "rejected" although requests succeed.
      const { status, resetsAt, isUsingOverage } = event.rate_limit_info;
      resetAt = status === "rejected" && !isUsingOverage && total(resetsAt) ? Number(resetsAt) * SECOND_MS : undefined;
    }
    if (event.type === "result") {
      // `usage` misses subagents, and the last reply of a run that its budget stopped.
      const byModel = Object.values(event.modelUsage ?? {}).map((use) =>
        total(use.inputTokens, use.cacheCreationInputTokens, use.cacheReadInputTokens, use.outputTokens),
      );
      reading.tokens = total(...byModel) ?? (tokensOf(event.usage) || reading.tokens);
      reading.costUsd = total(event.total_cost_usd);
      // A client that was stopped for its retries reports only the interruption.
      const stoppedFor = event.terminal_reason?.startsWith("aborted") ? reading.verdict : undefined;
      reading.verdict = stoppedFor ?? verdictOfResult(event, replyError, launch);
      reading.resetAt = reading.verdict.outcome === "rate_limited" ? resetAt : undefined;
      reading.denials = (event.permission_denials ?? []).map((denied) =>
        denial(denied.tool_name, denied.tool_input, launch),
      );
    }
    return [];
  };
}

function rules({ commands, tools }: Launch): string[] {
  // A parenthesis would end the rule early, and the rest of the command would be read as further rules.
  const plain = commands.filter((command) => !/[()\n]/.test(command));
  return [...shellRules(plain), "mcp__loopx", ...tools];
}

export const client: Client = {
  start: (launch) => ({
    args: [
      "-p",
      // --allowedTools takes every word up to the next flag, so it must not come just before the user's arguments.
      ...["--allowedTools", ...rules(launch), ...(launch.sandboxed ? EVERY_TOOL : [])],
      // Unlike a rule for Edit, acceptEdits keeps edits inside the working folder.
      ...["--permission-mode", launch.sandboxed ? "bypassPermissions" : "acceptEdits"],
      // Its own sandbox cannot start inside loopx's.
      ...(launch.sandboxed ? ["--settings", '{"sandbox":{"enabled":false}}'] : []),
      ...["--output-format", "stream-json", "--verbose"],
      ...(launch.model ? ["--model", launch.model] : []),
      ...(launch.budgetUsd === undefined ? [] : ["--max-budget-usd", String(launch.budgetUsd)]),
      ...launch.args,
    ],
    input: launch.prompt,
  }),
  reader,
};
