// The three answers: what needs me, what got done, what did it cost.
import type { JSX } from "preact";
import { count } from "../../kernel/words.js";
import type { Overview, TurnCharts } from "../api.js";
import { atLeast, compact, dollars, reported, whole } from "../format.js";

interface TileProps {
  /** The id of the section that says more. The address's fragment holds the secret, so this cannot be a link. */
  target: string;
  label: string;
  figure: string;
  details: (string | false)[];
  urgent?: boolean;
}

function Tile({ target, label, figure, details, urgent }: TileProps): JSX.Element {
  const show = (): void => {
    const section = document.getElementById(target);
    section?.scrollIntoView();
    section?.focus({ preventScroll: true });
  };
  return (
    <button type="button" class={urgent ? "tile urgent" : "tile"} onClick={show}>
      <span class="label">{label}</span>
      <span class="figure">{figure}</span>
      <span class="details muted small">{details.map((detail) => detail && <span key={detail}>{detail} </span>)}</span>
    </button>
  );
}

/** "All clear" is said only when nothing in the whole project is held up or in doubt. */
function standing({ goals, questions, holdups, elsewhere, stopped, doubted }: Overview): string {
  const paused = goals.filter(({ status }) => status === "paused").length;
  if (questions.length > 0) return "waiting for you";
  if (holdups.length > 0) return "Work is held up";
  if (doubted.length > 0) return "Work is in doubt";
  if (stopped.length > 0) return "The run has ended";
  if (elsewhere.length > 0) return "See other goals";
  return paused > 0 ? `${count(paused, "goal")} paused` : "All clear";
}

export function Summary({ overview, charts }: { overview: Overview; charts?: TurnCharts }): JSX.Element {
  const { goals, questions, holdups, elsewhere, doubted, open_turns } = overview;
  const total = (pick: (goal: (typeof goals)[number]) => number | null): number | null => reported(goals.map(pick));
  const done = total(({ todos }) => todos.done) ?? 0;
  const verified = total(({ todos }) => todos.verified) ?? 0;
  const left = total(({ todos }) => todos.unfinished) ?? 0;
  const cancelled = total(({ todos }) => todos.cancelled) ?? 0;
  const cost = total(({ quota }) => quota.spent_cost_usd);
  // The quotas know of the turns that reported only tokens. The charts come later, and know of all that reported no cost.
  const unpriced = charts
    ? [...charts.spend, charts.ended].reduce((sum, { turns_without_cost }) => sum + turns_without_cost, 0)
    : (total(({ quota }) => quota.unpriced_turns) ?? 0);
  const tokens = total(({ quota }) => quota.spent_tokens);
  const turns = count(total(({ quota }) => quota.spent_turns) ?? 0, "turn");
  const usage = [cost === null ? "No cost reported" : turns, tokens !== null && `${compact(tokens)} tokens`];
  return (
    <div class="tiles">
      <Tile
        target="questions"
        label="Questions"
        figure={whole(questions.length)}
        urgent={questions.length + holdups.length + elsewhere.length + doubted.length > 0}
        details={[standing(overview), `${count(open_turns.length, "turn")} open`]}
      />
      <Tile
        target="board"
        label="Done"
        figure={`${whole(done)} of ${whole(done + left + cancelled)}`}
        details={[
          `${whole(verified)} verified`,
          done > verified && `${whole(done - verified)} unverified`,
          cancelled > 0 && `${whole(cancelled)} cancelled`,
        ]}
      />
      <Tile
        target="spend"
        label="Spent"
        figure={cost === null ? turns : atLeast(dollars(cost), unpriced)}
        details={usage}
      />
    </div>
  );
}
