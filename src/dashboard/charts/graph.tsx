import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { brief } from "../../kernel/words.js";
import type { GraphNode, WorkGraph } from "../../operations/status/graph.js";
import { opener, STATES, stateWords } from "./labels.js";
import { BOX, layOut } from "./layout.js";

/** The largest drawing that can still be read when it is shrunk to a sheet of paper. */
const SHEET = { width: 1000, height: 900 };

interface GraphProps {
  graph: WorkGraph;
  /** Called with a todo's id. Questions do not open. */
  onOpen?: (todoId: string) => void;
}

function Box({ node, at, onOpen }: { node: GraphNode; at?: { x: number; y: number } } & Pick<GraphProps, "onOpen">) {
  const { sign, tone } = STATES[node.state];
  const label = `${stateWords(node)} ${node.id}: ${node.text}`;
  const open = onOpen && node.kind !== "gate" ? () => onOpen(node.id) : undefined;
  return (
    <g
      class={`chart-node chart-${tone} chart-is-${node.state}`}
      transform={`translate(${at?.x ?? 3},${at?.y ?? 3})`}
      {...opener(label, open)}
      // The title names it, in the order of the words on screen, which someone using voice control will say.
      aria-label={undefined}
    >
      <title>{label}</title>
      <rect {...BOX} rx={node.kind === "gate" ? 18 : 7} />
      <foreignObject x="12" y="6" width={BOX.width - 22} height={BOX.height - 8}>
        <div class="chart-state">
          {sign} <bdi>{brief(stateWords(node), 22)}</bdi> <span class="chart-id">{brief(node.id, 14)}</span>
        </div>
        <div class="chart-title" dir="auto">
          {node.text}
        </div>
      </foreignObject>
    </g>
  );
}

function Alone(props: { node: GraphNode } & Pick<GraphProps, "onOpen">): VNode {
  return (
    <svg width={BOX.width + 6} height={BOX.height + 6} role="presentation">
      <Box {...props} />
    </svg>
  );
}

/** What is printed in place of a drawing that is too large: rows of boxes, with their arrows in words. */
function Rows({ nodes, edges }: Omit<WorkGraph, "remaining">): VNode {
  return (
    <div class="chart-loose chart-rows">
      {nodes.map((node) => {
        const before = edges.filter(({ to }) => to === node.id).map(({ from }) => from);
        return (
          <div key={node.id}>
            <Alone node={node} />
            {before.length > 0 && <p class="chart-note">after {before.join(", ")}</p>}
          </div>
        );
      })}
    </div>
  );
}

export function Graph({ graph: { nodes, edges, remaining }, onOpen }: GraphProps): VNode {
  // A live page gets a new graph with every change, but the links seldom differ.
  const placed = useMemo(() => (edges.length > 0 ? layOut(edges) : undefined), [JSON.stringify(edges)]);
  if (nodes.length === 0) return <p class="chart-empty">There are no todos to draw yet.</p>;
  const linked = nodes.filter(({ id }) => placed?.corners.has(id));
  const loose = nodes.filter(({ id }) => !placed?.corners.has(id));
  const links = edges.map(({ from, to }) => `${to} comes after ${from}.`).join(" ");
  return (
    <figure class="chart" aria-label="Work graph">
      {placed && (
        <section class="chart-scroll" tabindex={0} aria-label="Linked work, from first to last">
          <svg width={placed.width} height={placed.height} viewBox={`0 ${placed.top} ${placed.width} ${placed.height}`}>
            <title>Linked work</title>
            <desc>{links}</desc>
            {placed.arrows.map(({ from, to, kind, path }) => (
              <path key={`${from} ${to}`} class={`chart-edge chart-edge-${kind}`} d={path} />
            ))}
            {linked.map((node) => (
              <Box key={node.id} node={node} at={placed.corners.get(node.id)} onOpen={onOpen} />
            ))}
          </svg>
        </section>
      )}
      {placed && (placed.width > SHEET.width || placed.height > SHEET.height) && <Rows nodes={linked} edges={edges} />}
      {placed && loose.length > 0 && <p class="chart-note">With no link to the rest</p>}
      <div class="chart-loose">
        {loose.map((node) => (
          <Alone key={node.id} node={node} onOpen={onOpen} />
        ))}
      </div>
      {remaining > 0 && <figcaption class="chart-note">{remaining} more are not drawn.</figcaption>}
    </figure>
  );
}
