import { type WorkGraphInput, workGraph } from "../../operations/status/graph.js";
import { usageError } from "../../system/errors.js";
import { type Command, command } from "../../terminal/command.js";
import { graphDot, graphMermaid, graphText } from "../render/graph.js";

export const commands: Command[] = [
  command({
    name: "graph",
    summary: "What comes after what, as text, Mermaid or DOT",
    flags: {
      "--mermaid": "print a Mermaid flowchart",
      "--dot": "print Graphviz DOT",
      "--unfinished": "leave out finished todos",
      "--limit <n>": "how many to show; 0 for all (default 60)",
    },
    examples: ["loopx graph --unfinished", "loopx graph --mermaid"],
    run: async (session, { mermaid, dot, ...input }: WorkGraphInput & { mermaid?: boolean; dot?: boolean }) => {
      if (mermaid && dot) throw usageError("Give --mermaid or --dot, not both.");
      const graph = await workGraph(session, input);
      const draw = mermaid ? graphMermaid : dot && graphDot;
      return { ...graph, source: draw ? draw(graph) : null };
    },
    text: (result) => result.source ?? graphText(result),
  }),
];
