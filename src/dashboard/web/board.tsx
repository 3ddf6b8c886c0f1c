import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TodoView } from "../../operations/views/todo.js";
import type { Activity, Overview } from "../api.js";
import type { Tone } from "../charts/labels.js";
import { whole } from "../format.js";
import { Card } from "./card.js";
import { Empty, Section } from "./parts.js";

type Name = Overview["columns"][number]["name"] | "done";
type Pile = { name: Name; total: number; todos: TodoView[] };

const FIRST_CARDS = 6;
const MORE_CARDS = 24;
const COLUMNS: Record<Name, [title: string, meaning: string, tone: Tone]> = {
  done: ["Done", "Verified if its check passed and left no doubt", "good"],
  claimed: ["Claimed", "An agent holds the lease", "accent"],
  ready: ["Ready", "Free for the next turn", "accent"],
  blocking: ["Blocking", "Waits for a person", "bad"],
  self_repair: ["Self-repair", "The environment needs fixing", "warn"],
  replan: ["Replan", "Stalled; needs a new plan", "warn"],
  retry: ["Retry", "The last turn made no progress", "warn"],
  waiting: ["Waiting", "For other work, or for its time", "plain"],
  closure: ["Closure", "The last look at the goal", "plain"],
};

function Column({ pile: { name, total, todos }, onNeed }: { pile: Pile; onNeed(cards: number): void }): JSX.Element {
  const [shown, setShown] = useState(FIRST_CARDS);
  const [title, meaning, tone] = COLUMNS[name];
  const more = (): void => {
    setShown(shown + MORE_CARDS);
    onNeed(shown + MORE_CARDS);
  };
  return (
    <div class="column">
      <h3>
        <span class={`dot ${tone}`} />
        {title} <span class="muted">{whole(total)}</span>
      </h3>
      <p class="muted small">{meaning}</p>
      <ul>
        {todos.slice(0, shown).map((todo) => (
          <li key={todo.id}>
            <Card todo={todo} />
          </li>
        ))}
      </ul>
      {total > shown && (
        <button type="button" class="link small" onClick={more}>
          Show more ({whole(total - shown)} left)
        </button>
      )}
    </div>
  );
}

interface Props {
  columns: Overview["columns"];
  done?: Activity["done"];
  onNeed(cards: number): void;
}

export function Board({ columns, done, onNeed }: Props): JSX.Element {
  const given: Pile[] = done ? [...columns, { name: "done", ...done }] : columns;
  const piles = Object.keys(COLUMNS).flatMap((name) => given.filter((pile) => pile.name === name));
  const filled = piles.filter(({ total }) => total > 0);
  const empty = piles.filter(({ total }) => total === 0).map(({ name }) => COLUMNS[name][0]);
  return (
    <Section
      id="board"
      title="Board"
      aside={filled.length > 0 && empty.length > 0 ? `Empty: ${empty.join(", ")}` : undefined}
    >
      {filled.length === 0 && <Empty>{done ? "No todos yet." : "Loading…"}</Empty>}
      <div class="board">
        {filled.map((pile) => (
          <Column key={pile.name} pile={pile} onNeed={onNeed} />
        ))}
      </div>
    </Section>
  );
}
