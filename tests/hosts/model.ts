// A model server on loopback that follows a script. It is also the clients' proxy, and forwards nothing.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { AcpHost, Host } from "./clients.js";
import { type Conversation, generateContent, messages, type Protocol, type Reply, responses } from "./protocols.js";

export interface Failure {
  status: number;
  error: object;
  headers?: Record<string, string>;
}

export interface ModelRequest extends Conversation {
  /** The client whose own protocol the request is in. */
  host: Host | AcpHost;
}

/** The replies of one conversation, in order. A string is a shell command. After the last, the model says "Done." */
export type Script = (request: ModelRequest) => (string | Reply | Failure)[];

const ROUTES: Record<string, [Host | AcpHost, Protocol]> = {
  streamGenerateContent: ["gemini", generateContent],
  "/v1/messages": ["claude", messages],
  "/v1/responses": ["codex", responses],
};

export async function startModel(script: Script) {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    // Gemini's path is /v1beta/models/MODEL:METHOD.
    const [path = "", method] = incoming.url?.split("?")[0]?.split(":") ?? [];
    const route = ROUTES[method ?? path];
    if (!route || incoming.method !== "POST") return void response.writeHead(404).end();
    const [host, protocol] = route;
    const body = (await json(incoming)) as Parameters<Protocol["read"]>[0];
    const request = { host, ...protocol.read({ model: path.split("/").at(-1), ...(body as object) } as typeof body) };
    if (request.hasTools) requests.push(request);
    const step = (request.hasTools && script(request)[request.replies]) || { say: "Done." };
    const reply = typeof step === "string" ? { run: step } : step;
    if ("status" in reply) {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      return void response.end(JSON.stringify({ type: "error", error: reply.error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol.events(reply, request.model, body)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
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
