// Claude Code, headless. Its exit code and `subtype` both mislead, so a run is judged by its result's other fields.
import { SECOND_MS } from "../../kernel/limits.js";
import {
  type Client,
  type Denial,
  type Launch,
  liftedBy,
  type Reader,
  readOutput,
  total,
  type Verdict,
} from "../client.js";
import { patternsFor } from "../patterns.js";

type ToolInput = Record<string, string | undefined>;

interface Event {
  type?: string;
  subtype?: string;
  error?: string;
  message?: {
    id?: string;
    content?: {
      type?: string;
      text?: string;
      name?: string;
      input?: ToolInput;
      content?: string | { text?: string }[];
    }[];
    usage?: Record<string, unknown>;
  };
  rate_limit_info?: { status?: string; resetsAt?: number };
  is_error?: boolean;
  result?: string;
  errors?: string[];
  terminal_reason?: string;
  api_error_status?: number | null;
  total_cost_usd?: number;
  usage?: Record<string, unknown>;
  modelUsage?: Record<string, Record<string, unknown>>;
  permission_denials?: { tool_name: string; tool_input?: ToolInput }[];
}

const NEEDS_A_PERSON = ["authentication_failed", "billing_error"];
/** A company's settings can forbid the mode that skips all prompts, and these rules then stand in for it. */
const EVERY_TOOL = ["Bash", "Read", "Edit", "Write", "WebFetch", "WebSearch"];
const BUSY_STATUSES = [429, 503, 529];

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
  if (tool === "Bash") return `$ ${input.command}`;
  return `${tool} ${input.file_path ?? input.pattern ?? input.url ?? input.query ?? input.description ?? ""}`.trim();
}

function denial(tool: string, input: ToolInput | undefined, { commands }: Launch): Denial {
  const what = action(tool, input);
  const allow = tool === "Bash" ? patternsFor(input?.command ?? "", commands) : [tool];
  // An approval never allows every command. Only the flag does.
  return allow.length > 0 ? liftedBy(what, allow) : { what, remedy: "--allow '*'" };
}

function verdictOf(result: Event, apiError: string | undefined): Verdict {
  if (!result.is_error) return { outcome: "succeeded" };
  const message = result.terminal_reason?.startsWith("aborted")
    ? "it was interrupted"
    : result.result || result.errors?.join("; ") || result.terminal_reason;
  if (result.api_error_status === 401 || NEEDS_A_PERSON.includes(apiError ?? ""))
    return { outcome: "unavailable", message };
  return { outcome: BUSY_STATUSES.includes(result.api_error_status ?? 0) ? "rate_limited" : "failed", message };
}

function reader(launch: Launch): Reader {
  // A reply comes as one event for each of its blocks, and each repeats the reply's usage.
  const replies = new Map<string | undefined, number | undefined>();
  let apiError: string | undefined;
  return (event: Event, reading) => {
    if (event.type === "assistant") {
      apiError = event.error;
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
      if (!NEEDS_A_PERSON.includes(event.error ?? "")) return [`retrying after ${event.error}`];
      reading.verdict = { outcome: "unavailable", message: event.error?.replace("_", " ") };
    }
    const limit = event.rate_limit_info;
    if (limit?.status === "rejected" && total(limit.resetsAt)) reading.resetAt = Number(limit.resetsAt) * SECOND_MS;
    if (event.type === "result") {
      // `usage` misses subagents, and the last reply of a run that its budget stopped.
      const byModel = Object.values(event.modelUsage ?? {}).map((use) =>
        total(use.inputTokens, use.cacheCreationInputTokens, use.cacheReadInputTokens, use.outputTokens),
      );
      reading.tokens = total(...byModel) ?? (tokensOf(event.usage) || reading.tokens);
      reading.costUsd = total(event.total_cost_usd);
      reading.verdict = verdictOf(event, apiError);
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
  return [...plain.map((command) => (command === "*" ? "Bash" : `Bash(${command})`)), "mcp__loopx", ...tools];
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
