// Through the protocol, OpenCode gives its cost only at the end, and the tokens of its last reply only. The server that
// it always runs on loopback has a session's totals after every reply.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Gauge } from "../acp/dialect.js";
import { total } from "../client.js";

const LOOPBACK = "127.0.0.1";
const ANSWER_MS = 2000;

interface Session {
  cost?: unknown;
  tokens?: { input?: unknown; output?: unknown; reasoning?: unknown; cache?: { read?: unknown; write?: unknown } };
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, LOOPBACK), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function tokensOf({ tokens: { input, output, reasoning, cache } = {} }: Session): number | undefined {
  return total(input, output, reasoning, cache?.read, cache?.write);
}

export async function gauge(): Promise<Gauge> {
  const port = await freePort();
  const [user, password] = ["loopx", randomUUID()];
  const get = async (path: string): Promise<unknown> => {
    const headers = { authorization: `Basic ${btoa(`${user}:${password}`)}` };
    const signal = AbortSignal.timeout(ANSWER_MS);
    return (await fetch(`http://${LOOPBACK}:${port}${path}`, { headers, signal, redirect: "error" })).json();
  };
  return {
    args: ["--hostname", LOOPBACK, "--port", String(port)],
    env: { OPENCODE_SERVER_USERNAME: user, OPENCODE_SERVER_PASSWORD: password },
    read: async (sessionId) => {
      const path = `/session/${encodeURIComponent(sessionId)}`;
      // Each subagent has a session of its own.
      const sessions = (await Promise.all([get(path), get(`${path}/children`)])).flat() as Session[];
      return { tokens: total(...sessions.map(tokensOf)), costUsd: total(...sessions.map(({ cost }) => cost)) };
    },
  };
}
