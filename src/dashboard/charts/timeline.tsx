import type { VNode } from "preact";
import { count, roughly } from "../../kernel/words.js";
import { momentOf, periodOf, TimeAxis, timeScale } from "./axis.js";
import { opener, percent } from "./labels.js";
import type { Lanes, Outcome } from "./lanes.js";

/** Height and outline tell these apart as well as colour does. */
const OUTCOMES = {
  progress: { word: "progress", y: 3, height: 22 },
  stall: { word: "no progress", y: 17, height: 8 },
  open: { word: "running", y: 3, height: 22 },
  dropped: { word: "released or expired", y: 10, height: 8 },
};

interface TimelineProps extends Lanes {
  /** Called with the id of the turn's todo. */
  onOpen?: (todoId: string) => void;
}

export function Timeline({ total, lanes, onOpen }: TimelineProps): VNode {
  const spans = lanes.flatMap((lane) => lane.spans);
  if (spans.length === 0) return <p class="chart-empty">No agent has taken a turn yet.</p>;
  const [first, last] = [Math.min(...spans.map(({ start }) => start)), Math.max(...spans.map(({ end }) => end))];
  const scale = timeScale(first, last);
  const outcomes = (Object.keys(OUTCOMES) as Outcome[]).filter((name) => spans.some((span) => span.outcome === name));
  return (
    <figure class="chart" aria-label="Turns by agent">
      {lanes.map(({ agent_id: agent, turns, turns_with_progress: moved, spans: own }) => {
        return (
          <div key={agent} class="chart-lane">
            <p class="chart-head">
              <b dir="auto">{agent}</b> <span>{`${count(turns, "turn")}, ${moved} with progress`}</span>
            </p>
            <svg width="100%" height="28">
              <title>{`Turns of ${agent}`}</title>
              <rect class="chart-track" width="100%" height="28" rx="4" />
              {own.map(({ id, todo_id, start, end, outcome }) => {
                const { word, ...shape } = OUTCOMES[outcome];
                const took = outcome === "open" ? "" : `, ${roughly(end - start)}`;
                const label = `${todo_id}: ${word}, ${momentOf(start)}${took}`;
                return (
                  <rect
                    key={id}
                    class={`chart-turn chart-turn-${outcome}`}
                    x={percent(scale(start))}
                    width={percent(Math.max(scale(end) - scale(start), Math.min(1.5, 40 / own.length)))}
                    rx="2"
                    {...shape}
                    {...opener(label, onOpen && (() => onOpen(todo_id)))}
                  >
                    <title>{label}</title>
                  </rect>
                );
              })}
            </svg>
          </div>
        );
      })}
      <TimeAxis scale={scale} />
      <figcaption class="chart-legend">
        {outcomes.map((outcome) => {
          const { word, ...shape } = OUTCOMES[outcome];
          return (
            <span key={outcome}>
              <svg width="12" height="18" viewBox="0 0 18 28" aria-hidden="true">
                <rect class={`chart-turn chart-turn-${outcome}`} x="1" width="16" rx="2" {...shape} />
              </svg>
              {word}
            </span>
          );
        })}
        <span>
          {periodOf(first, last)}
          {total > spans.length && `; the latest ${spans.length} of ${total} turns`}
        </span>
      </figcaption>
    </figure>
  );
}
