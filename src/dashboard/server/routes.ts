// From a request to its answer.
import type { IncomingMessage, RequestListener } from "node:http";
import { count, object, optional, parse } from "../../operations/core/input.js";
import { showLog } from "../../runner/logs.js";
import { EXIT, type LoopxError, reportable, usageError } from "../../system/errors.js";
import type { Failure } from "../api.js";
import { act } from "./actions.js";
import { Archive } from "./archive.js";
import { type Content, loadAssets } from "./assets.js";
import { HEADERS, HttpError, requireOwnOrigin, requireSecret } from "./guard.js";
import { nextChange } from "./picture.js";
import type { Projects, WithSession } from "./projects.js";
import { gateDetail } from "./questions.js";
import { running } from "./running.js";
import { links } from "./search.js";
import { todoDetail } from "./todo-detail.js";
import { overview } from "./views.js";
import { Waiting } from "./waiting.js";

interface Sources {
  projects: Projects;
  waiting: Waiting;
  archive: Archive;
  /** Searches and reviews have a queue of their own, since a reader waits for them. */
  urgent: Archive;
}

async function callApi(
  { projects, waiting, archive, urgent }: Sources,
  request: IncomingMessage,
  url: URL,
  gone: AbortSignal,
): Promise<object> {
  const query = (name: string): string | undefined => url.searchParams.get(name) || undefined;
  const use: WithSession = (work) => projects.select(query("project"), query("goal"))(work);
  const { limit } = parse(object({ limit: optional(count()) }), { limit: query("limit") });
  switch (`${request.method} ${url.pathname}`) {
    case "GET /api/overview":
      return { ...(await use((session) => overview(session, limit))), projects: projects.list() };
    case "GET /api/activity":
      return use((session) => archive.read(session, "activity", { limit }, gone));
    case "GET /api/todo":
      return use((session) => todoDetail(session, query("id") ?? ""));
    case "GET /api/gate":
      return use((session) => gateDetail(session, query("id") ?? ""));
    case "GET /api/graph":
      return use((session) => archive.read(session, "graph", { limit }, gone));
    case "GET /api/search":
      return use((session) => urgent.read(session, "search", { limit, q: query("q"), show: query("show") }, gone));
    case "GET /api/review":
      return use((session) => urgent.read(session, "review", {}, gone));
    case "GET /api/diff":
      return use((session) => urgent.read(session, "diff", { id: query("id") }, gone));
    case "GET /api/log":
      return use((session) => showLog(session, { turnId: query("id") }));
    case "GET /api/links":
      return use((session) => links(session, query("id") ?? ""));
    case "GET /api/running":
      return use(running);
    case "GET /api/projects":
      return waiting.list(query("project"));
    case "GET /api/changes":
      return nextChange(use, url.searchParams.get("since"), gone);
    case "POST /api/action":
      return use((session) => act(session, request));
    default:
      throw new HttpError(404, "not_found", "The dashboard has no such call.");
  }
}

function statusFor(error: LoopxError): number {
  if (error instanceof HttpError) return error.status;
  if (error.code === "internal_error") return 500;
  if (error.code === "unknown_id" || error.code === "unknown_project") return 404;
  return error.exitCode === EXIT.usage ? 400 : 409;
}

function asJson(data: object): Content {
  return { type: "application/json", body: JSON.stringify(data) };
}

export function listenerFor(projects: Projects, secret: string, log: (text: string) => void): RequestListener {
  const assets = loadAssets();
  const sources = { projects, waiting: new Waiting(projects), archive: new Archive(), urgent: new Archive() };
  const answer = async (request: IncomingMessage, gone: AbortSignal): Promise<Content> => {
    requireOwnOrigin(request);
    if (!request.url?.startsWith("/")) throw usageError("A request names a path.");
    const url = new URL(`http://127.0.0.1${request.url}`);
    if (url.pathname.startsWith("/api/")) {
      requireSecret(request, secret);
      return asJson(await callApi(sources, request, url, gone));
    }
    const asset = (request.method === "GET" || request.method === "HEAD") && assets.get(url.pathname);
    if (!asset) throw new HttpError(404, "not_found", "The dashboard has no such page.");
    return asset;
  };
  return async (request, response) => {
    const gone = new AbortController();
    response.once("close", () => gone.abort());
    const send = (status: number, { type, body }: Content): void => {
      response.writeHead(status, { ...HEADERS, "Content-Type": `${type}; charset=utf-8` }).end(body);
    };
    try {
      send(200, await answer(request, gone.signal));
    } catch (thrown) {
      const error = reportable(thrown, log);
      const { code, message, hint } = error;
      send(statusFor(error), asJson({ error: { code, message, hint } } satisfies Failure));
    }
  };
}
