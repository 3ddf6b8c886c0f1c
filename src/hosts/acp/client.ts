// The Agent Client Protocol: one session for each turn. loopx offers the agent no files and no terminal of its own, so
// all that the agent does happens in its process, and inside the sandbox if there is one.
import { PassThrough, type Writable } from "node:stream";
import { setImmediate as nextTick } from "node:timers/promises";
import type { AnyMessage, ClientContext, NewSessionResponse, Stream } from "@agentclientprotocol/sdk";
import { MINUTE_MS } from "../../kernel/limits.js";
import { type Dialogue, type Launch, type Line, type Reading, type Speaker, total, type Verdict } from "../client.js";
import { BAD_SETTING, verdictOfMessage } from "../wordings.js";
import { denialOf } from "./calls.js";
import type { Dialect } from "./dialect.js";
import { READ, Transcript } from "./transcript.js";
import { verdictOfError, verdictOfStop } from "./verdict.js";

/** How long an agent may take to open a session. */
const OPENING_MS = 2 * MINUTE_MS;
const GAUGE_EVERY_MS = 2000;
const GO_ON = {
  times: 3,
  text: "That was denied, and no person is here. Go on without it. If it is needed, write back blocked and say why.",
};

interface Message {
  jsonrpc?: unknown;
  id?: unknown;
  method?: unknown;
  params?: { update?: { sessionUpdate?: string } };
}

interface Result {
  stopReason?: unknown;
  /** This is not yet in the stable protocol, but agents send it. */
  usage?: { totalTokens?: unknown };
}

/** The SDK's end of the line. It gets only messages that it expects, since it would print the others unmasked. */
function wire(input: Writable): { stream: Stream; hear: Dialogue["hear"] } {
  const awaited = new Set<unknown>();
  let heard: ReadableStreamDefaultController<AnyMessage> | undefined;
  const readable = new ReadableStream<AnyMessage>({
    start: (controller) => {
      heard = controller;
    },
  });
  const writable = new WritableStream<AnyMessage>({
    write: (message) => {
      if ("method" in message && "id" in message) awaited.add(message.id);
      input.write(`${JSON.stringify(message)}\n`);
    },
  });
  const hear = (message: Message): void => {
    const { jsonrpc, id, method, params } = message;
    if (jsonrpc !== "2.0" || (typeof method !== "string" && !awaited.delete(id)))
      throw new Error("This is no message of the protocol.");
    if (id !== undefined || READ.includes(params?.update?.sessionUpdate ?? "")) heard?.enqueue(message as AnyMessage);
  };
  return { stream: { readable, writable }, hear };
}

function nonEmpty<Answer>(answer: Answer): Answer {
  if (answer) return answer;
  throw new Error("it gave an empty answer to a request");
}

/** Gives a verdict if the agent does not take the model. */
async function chooseModel(agent: ClientContext, session: NewSessionResponse, model: string) {
  const { sessionId, configOptions } = session;
  const configId = configOptions?.find(({ category }) => category === "model")?.id;
  try {
    if (configId) await agent.request("session/set_config_option", { sessionId, configId, value: model });
    else await agent.request("session/set_model", { sessionId, modelId: model });
    return undefined;
  } catch (error) {
    return { ...BAD_SETTING, message: `it does not take the model ${model} (${verdictOfError(error).message})` };
  }
}

async function talk(dialect: Dialect, launch: Launch, reading: Reading, line: Line): Promise<Dialogue> {
  const { client, PROTOCOL_VERSION } = await import("@agentclientprotocol/sdk");
  const transcript = new Transcript(dialect, launch, reading, line);
  const gauge = await dialect.gauge?.();
  const input = new PassThrough().on("error", () => undefined);
  const { stream, hear } = wire(input);
  let sessionId: string | undefined;
  let isCancelled = false;
  let isOver = false;

  const { agent } = client({ name: "loopx" })
    .onNotification("session/update", ({ params }) => transcript.take(params.update))
    .onRequest("session/request_permission", async ({ params: { toolCall, options } }) => {
      // The updates that came before the request may still be on their way through the SDK.
      await nextTick();
      if (isCancelled) return { outcome: { outcome: "cancelled" } };
      const denial = denialOf(transcript.called(toolCall), launch);
      if (denial) reading.denials.push(denial);
      // An answer for always would be kept in the person's settings, and would cover calls that loopx has not seen.
      const kinds = denial ? ["reject_once"] : ["allow_once", ...(launch.sandboxed ? ["allow_always"] : [])];
      const [option] = kinds.flatMap((wanted) => options.filter(({ kind }) => kind === wanted));
      return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
    })
    .connect(stream);

  const readGauge = async (): Promise<void> => {
    // Without an answer, the protocol's own figures stand.
    const spent = sessionId === undefined ? undefined : await gauge?.read(sessionId).catch(() => undefined);
    if (!spent?.tokens || isOver) return;
    reading.tokens = Math.max(reading.tokens ?? 0, Math.round(spent.tokens));
    if (spent.costUsd !== undefined) reading.costUsd = Math.max(reading.costUsd ?? 0, spent.costUsd);
    line.changed();
  };
  const gauging = gauge && setInterval(readGauge, GAUGE_EVERY_MS).unref();

  const conclude = (verdict: Verdict): void => {
    if (isOver) return;
    clearTimeout(opening);
    transcript.endLine();
    reading.verdict ??= verdict;
    // The sizes of requests that all failed are no spend.
    if (!reading.acted && verdict.outcome !== "succeeded") reading.tokens = undefined;
    line.changed();
    input.end();
  };
  const silent: Verdict = { outcome: "outage", message: "it opened no session of the Agent Client Protocol in time" };
  const opening = setTimeout(conclude, OPENING_MS, silent).unref();

  const work = async (): Promise<Verdict> => {
    const { protocolVersion } = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION }).then(nonEmpty);
    if (typeof protocolVersion === "number" && protocolVersion !== PROTOCOL_VERSION)
      return {
        ...BAD_SETTING,
        message: `it speaks version ${protocolVersion} of the protocol, not ${PROTOCOL_VERSION}`,
      };
    const session = await agent.request("session/new", { cwd: launch.workspace, mcpServers: [] }).then(nonEmpty);
    const refused = launch.model && !dialect.modelFlag && (await chooseModel(agent, session, launch.model));
    if (refused) return refused;
    clearTimeout(opening);
    sessionId = session.sessionId;
    for (let round = 0; !isCancelled; round++) {
      const denied = reading.denials.length;
      const prompt = [{ type: "text" as const, text: round === 0 ? launch.prompt : GO_ON.text }];
      const result = await agent
        .request<Result>("session/prompt", { sessionId, prompt })
        .then(nonEmpty)
        .finally(nextTick);
      const tokens = total(result.usage?.totalTokens);
      // This is the session's total, which replaces an estimate. A gauge knows better.
      if (tokens) reading.tokens = Math.max(Math.round(tokens), (gauge && reading.tokens) || 0);
      line.changed();
      transcript.endLine();
      if (transcript.error) return verdictOfMessage(transcript.error);
      const wasStopped = dialect.stopsAtDenial && reading.denials.length > denied;
      if (!wasStopped) return verdictOfStop(result.stopReason);
      if (round === GO_ON.times) return { outcome: "succeeded", unfinished: true };
    }
    return verdictOfStop("cancelled");
  };
  work().finally(readGauge).catch(verdictOfError).then(conclude);

  const { args = [], modelFlag, toAsk } = dialect;
  const model = launch.model && modelFlag ? [modelFlag, launch.model] : [];
  return {
    start: {
      args: [...args, ...(gauge?.args ?? []), ...model, ...launch.args],
      input,
      env: { ...gauge?.env, ...(!launch.sandboxed && toAsk) },
    },
    hear,
    cancel: () => {
      isCancelled = true;
      if (sessionId === undefined || reading.verdict) return false;
      agent.notify("session/cancel", { sessionId }).catch(() => undefined);
      return true;
    },
    end: async () => {
      // The SDK handles the last messages in promises, and a result then waits one tick for the updates before it.
      await nextTick();
      await nextTick();
      isOver = true;
      clearInterval(gauging);
      clearTimeout(opening);
      transcript.endLine();
    },
  };
}

export function acpClient(dialect: Dialect = {}): Speaker {
  return { talk: (launch, reading, line) => talk(dialect, launch, reading, line) };
}
