// A model server on loopback that follows a script. It is also the clients' proxy, and forwards nothing.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Host } from "./clients.js";
import { type Conversation, messages, type Protocol, type Reply, responses } from "./protocols.js";

export interface Failure {
  status: number;
  error: object;
  headers?: Record<string, string>;
}

export interface ModelRequest extends Conversation {
  host: Host;
}

/** The replies of one conversation, in order. A string is a shell command. After the last, the model says "Done." */
export type Script = (request: ModelRequest) => (string | Reply | Failure)[];

const ROUTES: Record<string, [Host, Protocol]> = {
  "/v1/messages": ["claude", messages],
  "/v1/responses": ["codex", responses],
};

export async function startModel(script: Script) {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const route = ROUTES[incoming.url?.split("?")[0] ?? ""];
    if (!route || incoming.method !== "POST") return void response.writeHead(404).end();
    const [host, protocol] = route;
    const request = { host, ...protocol.read((await json(incoming)) as Parameters<Protocol["read"]>[0]) };
    if (request.hasTools) requests.push(request);
    const step = (request.hasTools && script(request)[request.replies]) || { say: "Done." };
    const reply = typeof step === "string" ? { run: step } : step;
    if ("status" in reply) {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      return void response.end(JSON.stringify({ type: "error", error: reply.error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol.events(reply, request.model)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  server.on("connect", (_request, socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
