import type { JSX } from "preact";
import type { WorkGraph } from "../../operations/status/graph.js";
import type { Activity, Overview } from "../api.js";
import { Graph } from "../charts/graph.js";
import { Spend } from "../charts/spend.js";
import { Timeline } from "../charts/timeline.js";
import { address } from "./client.js";
import { useLoaded } from "./live.js";
import { usePage } from "./page.js";
import { Empty, Problem, Section } from "./parts.js";

export function Charts({ goals, turns }: { goals: Overview["goals"]; turns?: Activity["turns"] }): JSX.Element {
  const { scope, tick, openTodo } = usePage();
  const graph = useLoaded<WorkGraph>(address("graph", scope), tick);
  const loading = <Empty>Loading…</Empty>;
  return (
    <>
      <Section id="graph" title="Work graph">
        <Problem failure={graph.failure?.code === "unreachable" ? undefined : graph.failure} />
        {graph.data ? (
          <div class="panel">
            <Graph graph={graph.data} onOpen={openTodo} />
          </div>
        ) : (
          !graph.failure && loading
        )}
      </Section>
      <Section id="timeline" title="Timeline">
        {turns ? (
          <div class="panel">
            <Timeline turns={turns} onOpen={openTodo} />
          </div>
        ) : (
          loading
        )}
      </Section>
      <Section id="spend" title="Spend">
        <div class="stack">
          {turns
            ? goals.map((goal) => (
                <div key={goal.id} class="panel stack">
                  {goals.length > 1 && <h3>{goal.id}</h3>}
                  <Spend turns={turns} quota={goal.quota} />
                </div>
              ))
            : loading}
        </div>
      </Section>
    </>
  );
}
