// The work graph as text, Mermaid and DOT.

import { STATES, stateWords, type Tone } from "../../dashboard/charts/labels.js";
import { brief, listed } from "../../kernel/words.js";
import type { GraphNode, WorkGraph } from "../../operations/status/graph.js";

const COLOURS: Record<Tone, string> = {
  good: "#2e9e5b",
  warn: "#c98a14",
  bad: "#d64545",
  accent: "#4576e8",
  plain: "#8a93a3",
};

const labelOf = (node: GraphNode): string[] => [`${node.id}, ${stateWords(node)}`, brief(node.text, 60)];
const leftOut = ({ remaining }: WorkGraph): string[] =>
  remaining > 0 ? [`… and ${remaining} more (--limit 0 shows all)`] : [];

/** Each node comes after those that it waits for. */
function inOrder({ nodes, edges }: WorkGraph): { node: GraphNode; after: string[] }[] {
  const rows = new Map(nodes.map((node) => [node.id, { node, after: [] as string[], next: [] as string[], open: 0 }]));
  for (const { from, to } of edges) {
    rows.get(to)?.after.push(from);
    rows.get(from)?.next.push(to);
  }
  const ordered = new Set([...rows.values()].filter(({ after }) => after.length === 0));
  for (const { next } of ordered)
    for (const row of next.flatMap((id) => rows.get(id) ?? [])) if (++row.open === row.after.length) ordered.add(row);
  return [...new Set([...ordered, ...rows.values()])];
}

export function graphText(graph: WorkGraph): string {
  if (graph.nodes.length === 0) return "There are no todos to draw.";
  const widest = (of: (node: GraphNode) => string): number =>
    graph.nodes.reduce((most, node) => Math.max(most, Math.min(24, of(node).length)), 0);
  const [ids, states] = [widest(({ id }) => id), widest(stateWords)];
  const rows = inOrder(graph).map(({ node, after }) => {
    const waits = after.length > 0 ? `  ← ${listed(after, 8)}` : "";
    return `${STATES[node.state].sign} ${node.id.padEnd(ids)}  ${stateWords(node).padEnd(states)}  ${brief(node.text, 60)}${waits}`;
  });
  return [...rows, ...leftOut(graph)].join("\n");
}

/** Mermaid reads markup, Markdown and directives inside a label, so all but plain characters become entities. */
const mermaidText = (text: string): string =>
  text.replace(/[^\p{L}\p{N} ,.?!'…-]/gu, (char) => `#${char.codePointAt(0)};`);

export function graphMermaid(graph: WorkGraph): string {
  // A todo's id may be a word of Mermaid's own, such as "end".
  const names = new Map(graph.nodes.map(({ id }, index) => [id, `n${index}`]));
  const statements = [
    ...graph.nodes.map((node) => {
      const label = `["${labelOf(node).map(mermaidText).join("<br>")}"]`;
      return `${names.get(node.id)}${node.kind === "gate" ? `(${label})` : label}:::${STATES[node.state].tone}`;
    }),
    ...graph.edges.map(
      ({ from, to, kind }) => `${names.get(from)} ${kind === "review" ? "-. review .->" : "-->"} ${names.get(to)}`,
    ),
    ...leftOut(graph).map((note) => `more["${mermaidText(note)}"]`),
    ...Object.entries(COLOURS).map(([tone, colour]) => `classDef ${tone} stroke:${colour},stroke-width:2px`),
  ];
  return ["flowchart LR", ...statements].join("\n  ");
}

/** Graphviz reads both backslash escapes and entities in a label. */
const dotText = (text: string): string => text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");

export function graphDot(graph: WorkGraph): string {
  const statements = [
    "rankdir=LR",
    'node [shape=box, fontname="sans-serif", penwidth=2]',
    ...graph.nodes.map((node) => {
      const style = node.kind === "gate" ? "rounded" : node.state === "unverified" ? "dashed" : "solid";
      return `"${dotText(node.id)}" [label="${labelOf(node).map(dotText).join("\\n")}", color="${COLOURS[STATES[node.state].tone]}", style=${style}]`;
    }),
    ...graph.edges.map(
      ({ from, to, kind }) =>
        `"${dotText(from)}" -> "${dotText(to)}"${kind === "review" ? " [label=review, style=dashed]" : ""}`,
    ),
    ...leftOut(graph).map((note) => `label="${note}"`),
  ];
  return `digraph loopx {\n${statements.map((statement) => `  ${statement};\n`).join("")}}`;
}
