import type { JSX } from "preact";
import { count } from "../../kernel/words.js";
import type { WorkGraph } from "../../operations/status/graph.js";
import type { TurnCharts } from "../api.js";
import { Graph } from "../charts/graph.js";
import { Spend } from "../charts/spend.js";
import { Timeline } from "../charts/timeline.js";
import { atLeast, dollars } from "../format.js";
import { address } from "./client.js";
import { useLoaded } from "./live.js";
import { usePage } from "./page.js";
import { Empty, Problem, Section } from "./parts.js";

function Spends({ spend, ended }: TurnCharts): JSX.Element {
  const cost = ended.cost_usd === null ? "" : `${atLeast(dollars(ended.cost_usd), ended.turns_without_cost)} in `;
  return (
    <div class="stack">
      {spend.map((spending) => (
        <div key={spending.goal_id} class="panel stack">
          {spend.length + ended.goals > 1 && <h3>{spending.goal_id}</h3>}
          <Spend {...spending} />
        </div>
      ))}
      {ended.goals > 0 && (
        <p class="muted">{`${count(ended.goals, "ended goal")} spent ${cost}${count(ended.turns, "turn")}.`}</p>
      )}
      {spend.length + ended.goals === 0 && <Empty>Nothing has been spent yet.</Empty>}
    </div>
  );
}

export function Charts({ charts }: { charts?: TurnCharts }): JSX.Element {
  const { scope, tick, openTodo } = usePage();
  // Laying the graph out holds the page up, so it comes after the board's done column.
  const graph = useLoaded<WorkGraph>(charts && address("graph", scope), tick);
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
        {charts ? (
          <div class="panel">
            <Timeline {...charts.timeline} onOpen={openTodo} />
          </div>
        ) : (
          loading
        )}
      </Section>
      <Section id="spend" title="Spend">
        {charts ? <Spends {...charts} /> : loading}
      </Section>
    </>
  );
}
