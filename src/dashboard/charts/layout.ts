// Where the work graph's boxes and arrows go.
import { graphlib, layout, type Point } from "@dagrejs/dagre";
import type { GraphEdge } from "../../operations/status/graph.js";

export const BOX = { width: 204, height: 68 };

interface Layout {
  width: number;
  height: number;
  top: number;
  /** Each box's top left corner. */
  corners: Map<string, Point>;
  arrows: (GraphEdge & { path: string })[];
}

function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const before = points[index - 1];
    if (!before) return `M${x},${y}`;
    const middle = (before.x + x) / 2;
    return `C${middle},${before.y} ${middle},${y} ${x},${y}`;
  });
  return steps.join("");
}

/** Lays out the nodes that the edges join, left to right. */
export function layOut(edges: GraphEdge[]): Layout {
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 14, ranksep: 44, marginx: 3, marginy: 3 });
  // dagre keeps its nodes in plain objects, where an id such as "constructor" is already taken.
  const key = (id: string): string => `#${id}`;
  const ids = [...new Set(edges.flatMap(({ from, to }) => [from, to]))];
  for (const id of ids) graph.setNode(key(id), { ...BOX });
  for (const { from, to } of edges) graph.setEdge(key(from), key(to), {});
  layout(graph);
  const side = (id: string, dx: number, dy = 0): Point => {
    const { x, y } = graph.node(key(id));
    return { x: x + dx, y: y + dy };
  };
  const { width = 0, height = 0 } = graph.graph();
  // dagre's own size leaves out arrows that pass above or below every box.
  const levels = edges.flatMap(({ from, to }) => (graph.edge(key(from), key(to)).points as Point[]).map(({ y }) => y));
  const top = Math.min(0, ...levels.map((y) => y - 3));
  return {
    width,
    height: Math.max(height, ...levels.map((y) => y + 3)) - top,
    top,
    corners: new Map(ids.map((id) => [id, side(id, -BOX.width / 2, -BOX.height / 2)])),
    arrows: edges.map((edge) => {
      const bends: Point[] = graph.edge(key(edge.from), key(edge.to)).points.slice(2, -2);
      // Every other bend lies in a column of boxes, which the arrow has to cross level.
      const lanes = bends
        .filter((_, index) => index % 2 === 0)
        .flatMap(({ x, y }) => [-1, 1].map((way) => ({ x: x + (way * BOX.width) / 2, y })));
      const end = side(edge.to, -BOX.width / 2 - 7);
      return { ...edge, path: `${curve([side(edge.from, BOX.width / 2), ...lanes, end])}h6m-5,-4l5,4l-5,4` };
    }),
  };
}
