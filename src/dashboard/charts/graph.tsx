import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { brief } from "../../kernel/words.js";
import type { GraphNode, WorkGraph } from "../../operations/status/graph.js";
import { opener, STATES, stateWords } from "./labels.js";
import { BOX, layOut } from "./layout.js";

const LINE_CHARS = 27;

interface GraphProps {
  graph: WorkGraph;
  /** Called with a todo's id. Questions do not open. */
  onOpen?: (todoId: string) => void;
}

function twoLines(text: string): [string, string] {
  const chars = [...text];
  if (chars.length <= LINE_CHARS) return [text, ""];
  const space = chars.lastIndexOf(" ", LINE_CHARS);
  const cut = space > LINE_CHARS / 3 ? space : LINE_CHARS;
  return [chars.slice(0, cut).join(""), brief(chars.slice(cut).join(""), LINE_CHARS)];
}

function Box({ node, at, onOpen }: { node: GraphNode; at?: { x: number; y: number } } & Pick<GraphProps, "onOpen">) {
  const { sign, tone } = STATES[node.state];
  const label = `${stateWords(node)} ${node.id}: ${node.text}`;
  const [first, second] = twoLines(node.text);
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
      {/* An inner svg clips letters that are wider than was reckoned. */}
      <svg x="12" width={BOX.width - 18} height={BOX.height} aria-hidden="true">
        <text class="chart-state" y="19">
          {sign} {brief(stateWords(node), 22)} <tspan class="chart-id">{brief(node.id, 14)}</tspan>
        </text>
        <text y="39">{first}</text>
        <text y="56">{second}</text>
      </svg>
    </g>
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
      {placed && loose.length > 0 && <p class="chart-note">With no link to the rest</p>}
      <div class="chart-loose">
        {loose.map((node) => (
          <svg key={node.id} width={BOX.width + 6} height={BOX.height + 6} role="presentation">
            <Box node={node} onOpen={onOpen} />
          </svg>
        ))}
      </div>
      {remaining > 0 && <figcaption class="chart-note">{remaining} more are not drawn.</figcaption>}
    </figure>
  );
}
