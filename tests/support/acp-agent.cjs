// An agent of the Agent Client Protocol that plays the steps in its argument. It records what it hears in $SCRATCH/heard.
const { execSync } = require("node:child_process");
const { appendFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const steps = JSON.parse(process.argv[2]);
const sessionId = "s";
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId, update } });
const awaited = new Map();
const next = (key) => new Promise((resolve) => awaited.set(key, resolve));
const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({
  kind,
  name: kind,
  optionId: `${kind}!`,
}));

async function play(id) {
  const cancelled = next("session/cancel");
  for (const [index, step] of steps.entries()) {
    if (step.say) update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: step.say } });
    if (step.update) update(step.update);
    if (step.print) console.log(step.print);
    if (step.call) {
      const toolCallId = `call${index}`;
      update({ sessionUpdate: "tool_call", toolCallId, title: "A tool", ...step.call });
      send({
        id: toolCallId,
        method: "session/request_permission",
        params: { sessionId, toolCall: { toolCallId }, options },
      });
      const { result } = await next(toolCallId);
      if (result.outcome.optionId === "allow_once!" && step.call.rawInput) execSync(step.call.rawInput.command);
    }
    if (step.untilCancelled) await cancelled;
    if (step.hang) await new Promise(() => setInterval(() => {}, 1000));
    if (step.exit) process.exit(step.exit);
    if (step.answer) return send({ id, ...step.answer });
  }
  send({ id, result: { stopReason: "end_turn", usage: { totalTokens: 120 } } });
}

createInterface(process.stdin).on("line", (line) => {
  const message = JSON.parse(line);
  const { id, method, params } = message;
  appendFileSync(`${process.env.SCRATCH}/heard`, `${line}\n`);
  awaited.get(method ?? id)?.(message);
  const model = { id: "llm", name: "Model", category: "model", type: "select", currentValue: "small", options: [] };
  if (method === "initialize") send({ id, result: { protocolVersion: 1 } });
  if (method === "session/new") send({ id, result: { sessionId, configOptions: [model] } });
  if (method === "session/set_config_option")
    send({ id, ...(params.value === "big" ? { result: {} } : { error: { code: -32602, message: "Invalid params" } }) });
  if (method === "session/prompt") play(id);
});
