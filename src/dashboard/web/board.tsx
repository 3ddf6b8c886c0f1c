import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Activity, Overview, Pile, PileName } from "../api.js";
import type { Tone } from "../charts/labels.js";
import { whole } from "../format.js";
import { Card } from "./card.js";
import { usePage } from "./page.js";
import { Empty, Problem, Section } from "./parts.js";
import { useSearch } from "./search.js";

const FIRST_CARDS = 6;
const MORE_CARDS = 24;
const COLUMNS: Record<PileName, [title: string, meaning: string, tone: Tone]> = {
  done: ["Done", "Verified if its check passed and left no doubt", "good"],
  claimed: ["Claimed", "An agent is working on it", "accent"],
  ready: ["Ready", "Free for the next turn", "accent"],
  blocking: ["Blocked", "Waits for a person", "bad"],
  self_repair: ["Failing to run", "The environment needs fixing", "warn"],
  replan: ["Stalled", "Needs a new plan", "warn"],
  retry: ["Retrying", "The last turn made no progress", "warn"],
  waiting: ["Waiting", "For other work, or for its time", "plain"],
  closure: ["Finishing", "The last look at the goal", "plain"],
  cancelled: ["Cancelled", "Dropped; it can be reopened", "plain"],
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

function Filter({ outcome }: { outcome?: string }): JSX.Element {
  const { place, go } = usePage();
  return (
    <search class="search row">
      <input
        type="search"
        dir="auto"
        aria-label="Search todos"
        placeholder="Search todos"
        maxLength={200}
        value={place.q ?? ""}
        onInput={({ currentTarget }) => go({ ...place, q: currentTarget.value })}
      />
      <select
        aria-label="Show"
        value={place.show ?? ""}
        onChange={({ currentTarget }) => go({ ...place, show: currentTarget.value })}
      >
        <option value="">Any state</option>
        <option value="unverified">Done, not verified</option>
        {Object.entries(COLUMNS).map(([name, [title]]) => (
          <option key={name} value={name}>
            {title}
          </option>
        ))}
      </select>
      <span class="muted" aria-live="polite">
        {outcome}
      </span>
    </search>
  );
}

interface Props {
  columns: Overview["columns"];
  done?: Activity["done"];
  limit?: number;
  onNeed(cards: number): void;
}

export function Board({ columns, done, limit, onNeed }: Props): JSX.Element {
  const { q, show } = usePage().place;
  const { found, behind, failure } = useSearch({ q, show, limit });
  const given: Pile[] = found?.piles ?? (done ? [...columns, { name: "done", ...done }] : columns);
  const piles = Object.keys(COLUMNS).flatMap((name) => given.filter((pile) => pile.name === name));
  const filled = piles.filter(({ total }) => total > 0);
  const empty = piles.filter(({ total }) => total === 0).map(({ name }) => COLUMNS[name][0]);
  const matches = filled.reduce((sum, { total }) => sum + total, 0);
  const outcome = behind ? "Searching…" : found && `${whole(matches)} found`;
  const nothing = found ? "No todo matches." : done ? "No todos yet." : "Loading…";
  return (
    <Section
      id="board"
      title="Board"
      aside={!outcome && filled.length > 0 && empty.length > 0 ? `Empty: ${empty.join(", ")}` : undefined}
    >
      <Filter outcome={failure ? undefined : outcome} />
      <Problem failure={failure} />
      {filled.length === 0 && <Empty>{nothing}</Empty>}
      <div class="board" aria-busy={behind}>
        {filled.map((pile) => (
          <Column key={pile.name} pile={pile} onNeed={onNeed} />
        ))}
      </div>
    </Section>
  );
}
