import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Activity, Overview, Pile, PileName } from "../api.js";
import { STATES, type Tone } from "../charts/labels.js";
import { capitalised, whole } from "../format.js";
import { Card } from "./card.js";
import { usePage } from "./page.js";
import { Empty, Problem, Section } from "./parts.js";
import { useSearch } from "./search.js";

const FIRST_CARDS = 6;
const MORE_CARDS = 24;
/** What each column holds, in the board's order. */
const COLUMNS: Record<PileName, string> = {
  done: "Verified if its check passed and left no doubt",
  claimed: "An agent is working on it",
  ready: "Free for the next turn",
  blocking: "Waits for a person",
  self_repair: "The environment needs fixing",
  replan: "Needs a new plan",
  retry: "The last turn made no progress",
  waiting: "For other work, or for its time",
  closure: "The last look at the goal",
  cancelled: "Dropped; it can be reopened",
};
const NAMES = Object.keys(COLUMNS) as PileName[];

/** A column has the word and the colour that its todos have in the graph. */
function lookOf(name: PileName): { title: string; tone: Tone } {
  const { word, tone } = name === "done" ? { ...STATES.verified, word: "done" } : STATES[name];
  return { title: capitalised(word), tone };
}

function Column({ pile: { name, total, todos }, onNeed }: { pile: Pile; onNeed(cards: number): void }): JSX.Element {
  const [shown, setShown] = useState(FIRST_CARDS);
  const { title, tone } = lookOf(name);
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
      <p class="muted small">{COLUMNS[name]}</p>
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
        {NAMES.map((name) => (
          <option key={name} value={name}>
            {lookOf(name).title}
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
  const piles = NAMES.flatMap((name) => given.filter((pile) => pile.name === name));
  const filled = piles.filter(({ total }) => total > 0);
  const empty = piles.filter(({ total }) => total === 0).map(({ name }) => lookOf(name).title);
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
