// Tells which of a source's items an earlier import brought. What is computed here is stored in users' projects, as ids
// and notes, so it can never change.
import type { Todo } from "../kernel/model.js";
import type { State } from "../kernel/state.js";
import { brief } from "../kernel/words.js";
import { sha256 } from "../system/digest.js";
import { type Item, splitId } from "./source.js";

const LIKENESS_DIGITS = 8;
const KEY_DIGITS = 4;
const MADE_ID = new RegExp(`^i-[0-9a-f]{${LIKENESS_DIGITS}}(?=[0-9a-f]{${KEY_DIGITS},}$)`);

/** The first part of a generated id. Items with the same `likeness` share it. */
function stemOf(origin: string, likeness: string): string {
  return `i-${sha256(`${origin}\n${likeness}`).slice(0, LIKENESS_DIGITS)}`;
}

export function madeId(origin: string, item: Item, isTaken: (id: string) => boolean): string {
  const stem = stemOf(origin, item.likeness ?? item.key);
  const whole = stem + sha256(item.key);
  let length = stem.length + KEY_DIGITS;
  while (length < whole.length && isTaken(whole.slice(0, length))) length++;
  return whole.slice(0, length);
}

/**
 * The note by which a later import recognises a todo that kept its source's id. The id does not name the source, and
 * the text may be edited on either side.
 */
export function provenance(origin: string, id: string): string {
  return `Imported from ${origin} (${brief(id, 200)}).`;
}

/** Whether an import of `origin` brought the todo. A generated id tells only for as long as the text is unedited. */
export function cameFrom(origin: string, todo: Todo): boolean {
  const stem = MADE_ID.exec(todo.id)?.[0];
  if (!stem) return !!todo.notes?.includes(provenance(origin, todo.id));
  // An optional task's id was made with the star that its text has lost.
  return [todo.text, `* ${todo.text}`].some((text) => stem === stemOf(origin, text));
}

/** A text without the number that gives its place in a list, such as "2.1" or "T012". */
export function unnumbered(text: string): string {
  return text.replace(/^[*\s]*(?:T\d+[a-z]?|\d+(?:\.\d+)+|\d+(?=[.)]))[.):*\s]+/i, "");
}

/** The todos that are here already, by their items' keys. No todo stands for two items. */
export function recognise(state: State, origin: string, items: readonly Item[]): Map<string, Todo> {
  const found = new Map<string, Todo>();
  const claimed = new Set<string>();
  const match = (todoFor: (item: Item) => Todo | undefined): void => {
    for (const item of items) {
      const todo = found.has(item.key) ? undefined : todoFor(item);
      if (!todo || claimed.has(todo.id)) continue;
      found.set(item.key, todo);
      claimed.add(todo.id);
    }
  };
  /** Pairs the items and the todos that are still unmatched and have the same mark. */
  const matchBy = (ofTodo: (todo: Todo) => string | undefined, ofItem: (item: Item) => string): void => {
    const spare = new Map<string, Todo[]>();
    for (const todo of state.todos.values()) {
      const mark = claimed.has(todo.id) ? undefined : ofTodo(todo);
      if (mark && !spare.get(mark)?.push(todo)) spare.set(mark, [todo]);
    }
    if (spare.size > 0) match((item) => spare.get(ofItem(item))?.shift());
  };
  const isFromHere = (todo: Todo): boolean => cameFrom(origin, todo);
  const namesake = (item: Item, fits: (todo: Todo) => boolean): Todo | undefined =>
    [state.todos.get(item.id ?? "")].find((todo) => todo && fits(todo));
  const unprefixed = (id: string, text: string): string => `${splitId(id).rest}\n${text}`;

  // The surer signs come first, as several items may have one id.
  match((item) => state.todos.get(madeId(origin, item, (id) => claimed.has(id))));
  match((item) => namesake(item, ({ text }) => text === item.text));
  // Where a list's keys leave its numbers out, a renumbered item keeps the second part of its id.
  matchBy(
    (todo) =>
      MADE_ID.test(todo.id) && isFromHere(todo)
        ? todo.id.replace(MADE_ID, "").slice(0, KEY_DIGITS) + unnumbered(todo.text)
        : undefined,
    ({ key, text }) => sha256(key).slice(0, KEY_DIGITS) + unnumbered(text),
  );
  // An item that has moved, or that no longer shares its id, has a new key.
  matchBy(
    ({ id }) => MADE_ID.exec(id)?.[0],
    (item) => stemOf(origin, item.likeness ?? item.text),
  );
  // An item that was renumbered has left its id to another.
  const ids = new Set(items.map(({ id }) => id));
  matchBy(
    (todo) => (ids.has(todo.id) && isFromHere(todo) ? todo.text : undefined),
    ({ text }) => text,
  );
  match((item) => namesake(item, isFromHere));
  // A tracker that changes its prefix gives every item a new id.
  matchBy(
    (todo) => (isFromHere(todo) ? unprefixed(todo.id, todo.text) : undefined),
    (item) => unprefixed(item.id ?? "", item.text),
  );
  return found;
}
