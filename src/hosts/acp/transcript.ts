// Turns the updates of a session into the live view and the running totals.
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { type Launch, type Line, type Reading, readOutput, total } from "../client.js";
import { verdictOfMessage } from "../wordings.js";
import { commandOf, describe } from "./calls.js";
import type { Dialect } from "./dialect.js";

/** The kinds of update that a transcript reads. */
export const READ = ["agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "usage_update"];

export class Transcript {
  /** The error that the agent gave as its latest message, if it did. */
  error: string | undefined;
  private readonly calls = new Map<string, ToolCallUpdate>();
  private readonly shown = new Set<string>();
  private isMidLine = false;
  private retries = 0;

  constructor(
    private readonly dialect: Dialect,
    private readonly launch: Launch,
    private readonly reading: Reading,
    private readonly line: Line,
  ) {}

  take(update: SessionUpdate): void {
    const { reading, dialect } = this;
    if (update.sessionUpdate === "agent_thought_chunk" && update.content.type === "text")
      this.thought(update.content.text);
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const { text } = update.content;
      this.error = dialect.errorInText?.exec(text)?.[1];
      const isNotice = this.error !== undefined || dialect.notice?.test(text);
      if (!isNotice) reading.acted = true;
      this.line.show(text);
      if (text) this.isMidLine = !text.endsWith("\n");
      if (isNotice) this.endLine();
    }
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.called(update);
    if (update.sessionUpdate === "usage_update") {
      // Whatever is in the context has been paid for at least once.
      const [before, size] = [reading.tokens ?? 0, Math.round(total(update.used) ?? 0)];
      reading.tokens = (dialect.sizesEachRequest ? before + size : Math.max(before, size)) || undefined;
      if (update.cost?.currency === "USD")
        reading.costUsd = Math.max(total(update.cost.amount) ?? 0, reading.costUsd ?? 0);
    }
    this.line.changed();
  }

  /** An update holds only what has changed. This gives the whole call. */
  called(update: ToolCallUpdate): ToolCallUpdate {
    const id = update.toolCallId;
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call: ToolCallUpdate = { toolCallId: id, ...this.calls.get(id), ...Object.fromEntries(given) };
    const isOver = call.status === "completed" || call.status === "failed";
    this.reading.acted = true;
    this.error = undefined;
    // A call may be announced before the model has written its input.
    const isKnown = call.kind === "execute" ? commandOf(call) : call.locations?.length || call.status === "in_progress";
    if ((isKnown || isOver) && !this.shown.has(id)) {
      this.shown.add(id);
      this.endLine();
      this.line.show(`${describe(call)}\n`);
    }
    if (!isOver) this.calls.set(id, call);
    else {
      this.calls.delete(id);
      for (const part of call.content ?? [])
        if (part.type === "content" && part.content.type === "text")
          readOutput(this.launch, this.reading, part.content.text);
    }
    return call;
  }

  private thought(text: string): void {
    const cause = this.dialect.retry?.exec(text)?.[1];
    if (cause === undefined) {
      this.reading.acted = true;
      return;
    }
    this.endLine();
    this.line.show(`${text}\n`);
    // One failure may be chance. Once the agent has begun, its retries run out by themselves, so that no work is lost.
    const verdict = verdictOfMessage(cause);
    if (++this.retries > 1 && !this.reading.acted && verdict.outcome === "outage") this.reading.verdict ??= verdict;
  }

  endLine(): void {
    if (this.isMidLine) this.line.show("\n");
    this.isMidLine = false;
  }
}
