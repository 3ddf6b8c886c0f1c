// Codex's stream gives tokens only after a turn that succeeded. The file in which it records a session has them after
// every reply.
import { closeSync, constants, fstatSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS } from "../../kernel/limits.js";
import { total } from "../client.js";

export interface Usage {
  input_tokens?: unknown;
  output_tokens?: unknown;
}

interface Entry {
  payload?: { thread_token_usage?: Usage; info?: { total_token_usage?: Usage } };
}

/** Cached tokens are part of the input, and reasoning is part of the output. */
export function tokensOf(usage: Usage = {}): number | undefined {
  return total(usage.input_tokens, usage.output_tokens);
}

/** A session is filed under the local date of its start, which may be on the other side of midnight. */
function find(home: string, threadId: string, startedAt: number): string | undefined {
  for (const days of [0, -1, 1]) {
    const date = new Date(startedAt + days * DAY_MS);
    const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
    const folder = join(home, "sessions", ...parts.map((part) => String(part).padStart(2, "0")));
    const name = ifReadable(() => readdirSync(folder))?.find((file) => file.endsWith(`-${threadId}.jsonl`));
    if (name) return join(folder, name);
  }
  return undefined;
}

/** The file is an extra that Codex may not write, and the agent can reach it, so no fault in it fails a turn. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The whole lines after `offset`. Opening does not block, even if a pipe has taken the file's place. */
function linesAfter(path: string, offset: number): Buffer {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const buffer = Buffer.alloc(fstatSync(file).size - offset);
    readSync(file, buffer, 0, buffer.length, offset);
    return buffer.subarray(0, buffer.lastIndexOf("\n") + 1);
  } finally {
    closeSync(file);
  }
}

/** Gives a function that returns the thread's tokens so far. Each call reads only what the file has gained. */
export function followTokens(home: string, threadId: string): () => number | undefined {
  const startedAt = Date.now();
  let path: string | undefined;
  let offset = 0;
  let tokens: number | undefined;
  return () => {
    path ??= find(home, threadId, startedAt);
    const gained = ifReadable(() => (path ? linesAfter(path, offset) : undefined)) ?? Buffer.alloc(0);
    offset += gained.length;
    for (const line of gained.toString().split("\n")) {
      if (!line.includes('_token_usage"')) continue;
      const counted = ifReadable(() => {
        const { payload } = JSON.parse(line) as Entry;
        return tokensOf(payload?.thread_token_usage ?? payload?.info?.total_token_usage);
      });
      if (counted !== undefined) tokens = Math.max(tokens ?? 0, counted);
    }
    return tokens;
  };
}
