import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Overview } from "../api.js";
import { address, type Scope } from "./client.js";
import { Header } from "./header.js";
import { useChanges, useLoaded } from "./live.js";
import { Empty, Problem } from "./parts.js";
import { Project } from "./project.js";

const NOTICE_MS = 4000;
const DEFAULT_LIMIT = 30;

export function App(): JSX.Element {
  const [scope, setScope] = useState<Scope>({});
  const [limit, setLimit] = useState(DEFAULT_LIMIT);
  const [tick, setTick] = useState(0);
  const [notice, announce] = useState("");
  const refresh = (): void => setTick((old) => old + 1);
  const { data, failure } = useLoaded<Overview>(address("overview", { ...scope, limit }), tick);
  // Ids repeat across projects: one project's question must never be on screen while replies go to another.
  const overview = scope.project === undefined || data?.project === scope.project ? data : undefined;
  const connected = useChanges(scope, overview?.version, refresh);
  const waiting = overview?.questions.length ?? 0;
  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) loopx` : "loopx";
  }, [waiting]);
  useEffect(() => {
    const timer = setTimeout(() => announce(""), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <>
      <Header overview={overview} scope={scope} connected={connected || !failure} onScope={setScope} />
      <main>
        {failure && (
          <div class="row">
            <Problem failure={failure} />
            <button type="button" onClick={refresh}>
              Try again
            </button>
          </div>
        )}
        {overview ? (
          <Project
            key={overview.project}
            overview={overview}
            page={{ scope, tick, refresh, announce }}
            limit={limit}
            onNeed={(cards) => setLimit(Math.max(limit, cards))}
          />
        ) : (
          !failure && <Empty>Loading…</Empty>
        )}
        <div role="status">{notice && <p class="notice">{notice}</p>}</div>
      </main>
    </>
  );
}
