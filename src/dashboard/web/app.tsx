import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Overview, ProjectList } from "../api.js";
import { address, type Scope } from "./client.js";
import { Header } from "./header.js";
import { useBeat, useChanges, useDelayed, useLoaded } from "./live.js";
import { Announcement, type Notice, Stale } from "./notice.js";
import { Empty, Problem } from "./parts.js";
import { usePlace } from "./place.js";
import { Project } from "./project.js";

const DEFAULT_LIMIT = 30;
const DRAWING_MS = 700;
/** A change in another project does not reach this page, so the pickers ask. */
const RECOUNT_MS = 5000;

export function App(): JSX.Element {
  const { place, scope, go } = usePlace();
  const [limit, setLimit] = useState(DEFAULT_LIMIT);
  const [tick, setTick] = useState(0);
  const [notice, announce] = useState<Notice>();
  const show = (chosen: Scope): void => {
    go(chosen);
    announce(undefined);
  };
  const refresh = (): void => setTick((old) => old + 1);
  const { data, failure } = useLoaded<Overview>(address("overview", { ...scope, limit }), tick);
  // Ids repeat across projects: one project's question must never be on screen while replies go to another.
  const isShown = data?.project === (scope.project ?? data?.projects[0]?.root) && failure?.code !== "unknown_project";
  const overview = isShown ? data : undefined;
  // Every project is read for this, so it waits until the first screen is drawn.
  const isDrawn = useDelayed(data !== undefined, DRAWING_MS);
  const listing = isDrawn || failure ? address("projects", { project: scope.project }) : undefined;
  const { data: listed } = useLoaded<ProjectList>(listing, tick + useBeat(RECOUNT_MS));
  const readable = listed?.projects.find(({ waiting }) => waiting !== null);
  const connected = useChanges(scope, overview?.version, refresh);
  const waiting = overview?.questions.length ?? 0;
  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) loopx` : "loopx";
  }, [waiting]);
  return (
    <>
      <Header overview={overview} listed={listed} scope={scope} connected={connected} onScope={show} />
      <main>
        {failure && (
          <div class="row">
            <Problem failure={failure} />
            <button type="button" onClick={refresh}>
              Try again
            </button>
            {!overview && readable && (
              <button type="button" onClick={() => show({ project: readable.root })}>
                Show the first project
              </button>
            )}
          </div>
        )}
        {overview ? (
          <Project
            key={overview.project}
            overview={overview}
            page={{ place, scope, go, tick, refresh, announce }}
            limit={limit}
            onNeed={(cards) => setLimit(Math.max(limit, cards))}
          />
        ) : (
          !failure && <Empty>Loading…</Empty>
        )}
        {overview && !connected && <Stale />}
        <Announcement notice={notice} onEnd={() => announce(undefined)} />
      </main>
    </>
  );
}
