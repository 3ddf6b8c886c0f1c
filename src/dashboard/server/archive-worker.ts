// The process behind archive.ts. It answers one request, from stdin to stdout, and ends.
import { json } from "node:stream/consumers";
import { closeSession, type Session } from "../../operations/core/session.js";
import { workGraph } from "../../operations/status/graph.js";
import { asLoopxError } from "../../system/errors.js";
import type { ArchiveReply, ArchiveRequest, Query } from "./archive.js";
import { changedFiles, goalReview } from "./review.js";
import { search } from "./search.js";
import { activity } from "./views.js";

const VIEWS: Record<ArchiveRequest["view"], (session: Session, query: Query) => Promise<object>> = {
  activity: (session, { limit }) => activity(session, limit),
  graph: workGraph,
  search,
  review: goalReview,
  diff: (session, { id }) => changedFiles(session, id),
};

async function read({ view, query, place }: ArchiveRequest): Promise<ArchiveReply> {
  const session: Session = { ...place, signal: () => undefined, log: () => {}, workflows: [], connection: {} };
  try {
    return { result: await VIEWS[view](session, query) };
  } catch (thrown) {
    const error = asLoopxError(thrown);
    if (!error) throw thrown;
    const { code, message, hint, exitCode } = error;
    return { error: { code, message, hint: hint ?? undefined, exitCode } };
  } finally {
    await closeSession(session);
  }
}

json(process.stdin).then(async (request) =>
  process.stdout.write(JSON.stringify(await read(request as ArchiveRequest))),
);
