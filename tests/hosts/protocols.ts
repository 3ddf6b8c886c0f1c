// The wire formats, cut down to what a scripted model needs: Anthropic's, OpenAI's and Google's.
import { randomUUID } from "node:crypto";

/** One reply of the model: a shell command, a call of a loopx MCP tool, or the words that end its turn. */
export type Reply = { run: string } | { tool: string; input: object } | { say: string };

/** What the model has been shown so far. */
export interface Conversation {
  model: string;
  /** Everything but the model's own replies and its tools' results. */
  context: string;
  results: string[];
  replies: number;
  /** False for a client's side request, such as for a title. */
  hasTools: boolean;
}

interface Item {
  type?: string;
  role?: string;
  text?: string;
  content?: Content;
  output?: Content;
}
type Content = string | Item[];

interface RequestBody {
  model: string;
  tools?: { name?: string }[];
  contents?: { role: string; parts: { text?: string; functionResponse?: { response: object } }[] }[];
  messages?: Item[];
  input?: Item[];
}

export interface Protocol {
  read(body: RequestBody): Conversation;
  events(reply: Reply, model: string, body: RequestBody): ({ type?: string } & Record<string, unknown>)[];
}

/** Every reply reports this usage, in its protocol's own way. */
export const USAGE = { fresh: 100, cached: 300, output: 10 };

const itemsOf = (content: Content = []): Item[] => (typeof content === "string" ? [{ text: content }] : content);
const textOf = (content?: Content) =>
  itemsOf(content)
    .map((item) => item.text ?? "")
    .join("\n");
const freshId = (prefix: string) => `${prefix}_${randomUUID().replaceAll("-", "")}`;

export const messages: Protocol = {
  read({ model, tools = [], messages = [] }) {
    const shown = messages.filter(({ role }) => role !== "assistant");
    const blocks = shown.flatMap(({ content }) => itemsOf(content));
    return {
      model,
      context: textOf(blocks),
      results: blocks.filter(({ type }) => type === "tool_result").map(({ content }) => textOf(content)),
      replies: messages.length - shown.length,
      hasTools: tools.length > 0,
    };
  },
  events(reply, model, { tools = [] }) {
    const call = (name: string, input: object) => ({
      block: { type: "tool_use", id: freshId("toolu"), name, input: {} },
      delta: { type: "input_json_delta", partial_json: JSON.stringify(input) },
      stop_reason: "tool_use",
    });
    const { block, delta, stop_reason } =
      "run" in reply
        ? call(tools.some(({ name }) => name === "bash") ? "bash" : "Bash", {
            command: reply.run,
            description: "Run it",
          })
        : "tool" in reply
          ? call(`mcp__loopx__${reply.tool}`, reply.input)
          : {
              block: { type: "text", text: "" },
              delta: { type: "text_delta", text: reply.say },
              stop_reason: "end_turn",
            };
    const usage = { input_tokens: USAGE.fresh, cache_read_input_tokens: USAGE.cached, output_tokens: 1 };
    return [
      {
        type: "message_start",
        message: { id: freshId("msg"), type: "message", role: "assistant", model, content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: USAGE.output } },
      { type: "message_stop" },
    ];
  },
};

export const responses: Protocol = {
  read({ model, tools = [], input = [] }) {
    const own = ({ role, type }: Item) => role === "assistant" || type === "function_call";
    return {
      model,
      context: textOf(input.filter((item) => !own(item)).flatMap(({ content }) => itemsOf(content))),
      results: input.filter(({ type }) => type === "function_call_output").map(({ output }) => textOf(output)),
      replies: input.filter(own).length,
      hasTools: tools.length > 0,
    };
  },
  events(reply) {
    const call = (name: string, input: object, namespace?: string) => ({
      type: "function_call",
      call_id: freshId("call"),
      namespace,
      name,
      arguments: JSON.stringify(input),
    });
    const item =
      "run" in reply
        ? call("exec_command", { cmd: reply.run, yield_time_ms: 30_000 })
        : "tool" in reply
          ? call(reply.tool, reply.input, "mcp__loopx")
          : { type: "message", role: "assistant", content: [{ type: "output_text", text: reply.say }] };
    const id = freshId("resp");
    const usage = {
      input_tokens: USAGE.fresh + USAGE.cached,
      input_tokens_details: { cached_tokens: USAGE.cached },
      output_tokens: USAGE.output,
      output_tokens_details: { reasoning_tokens: 4 },
      total_tokens: USAGE.fresh + USAGE.cached + USAGE.output,
    };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

export const generateContent: Protocol = {
  read({ model, tools = [], contents = [] }) {
    const shown = contents.filter(({ role }) => role !== "model");
    const parts = shown.flatMap(({ parts }) => parts);
    return {
      model,
      context: textOf(parts),
      results: parts.flatMap(({ functionResponse }) => JSON.stringify(functionResponse?.response) ?? []),
      replies: contents.length - shown.length,
      hasTools: tools.length > 0,
    };
  },
  events(reply) {
    if ("tool" in reply) throw new Error("No test calls an MCP tool in this format.");
    const part =
      "run" in reply
        ? { functionCall: { name: "run_shell_command", args: { command: reply.run } } }
        : { text: reply.say };
    const usageMetadata = {
      promptTokenCount: USAGE.fresh + USAGE.cached,
      cachedContentTokenCount: USAGE.cached,
      candidatesTokenCount: USAGE.output,
      totalTokenCount: USAGE.fresh + USAGE.cached + USAGE.output,
    };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },
};
