// Reading every finished record of a large project takes a second or more. It happens in a process of
// its own, so that questions, answers and live updates never wait for it. A thread would not give all of
// its memory back, and the dashboard would grow with the history.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Session } from "../../operations/core/session.js";
import { LoopxError } from "../../system/errors.js";
import type { Search } from "./search.js";

export type Query = Search & { id?: string };

export interface ArchiveRequest {
  view: "activity" | "graph" | "search" | "review" | "diff";
  query: Query;
  place: Omit<Session, "signal" | "log" | "workflows" | "connection">;
}

export type ArchiveReply =
  { result: object } | { error: { code: string; message: string; hint?: string; exitCode: number } };

async function send(request: ArchiveRequest): Promise<object> {
  const program = join(__dirname, "dashboard-worker.cjs");
  // The folder in which the dashboard was started may have been deleted.
  const options = { cwd: request.place.project.root, maxBuffer: Infinity, windowsHide: true };
  const running = promisify(execFile)(process.execPath, [program], options);
  // A process that ends before it has read this is reported by its exit.
  running.child.stdin?.on("error", () => {}).end(JSON.stringify(request));
  const reply: ArchiveReply = JSON.parse((await running).stdout);
  if ("error" in reply) throw new LoopxError(reply.error.code, reply.error.message, reply.error);
  return reply.result;
}

export class Archive {
  private queue: Promise<unknown> = Promise.resolve();

  /** Reads take turns, and one whose caller has gone by then is dropped. */
  read(session: Session, view: ArchiveRequest["view"], query: Query, gone: AbortSignal): Promise<object> {
    const { project, actor, cwd, env, goalId, dryRun } = session;
    const place = { project, actor, cwd, env: { ...env }, goalId, dryRun };
    const result = this.queue.then(() => (gone.aborted ? {} : send({ view, query, place })));
    this.queue = result.catch(() => {});
    return result;
  }
}
