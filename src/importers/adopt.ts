// Turns a source's items into todos, and tells which of them an earlier import brought.
import { commandsOf } from "../kernel/gate/allowance.js";
import { isFinished } from "../kernel/retention.js";
import type { State } from "../kernel/state.js";
import type { NewTodo } from "../kernel/todo/add.js";
import type { EditTodo } from "../kernel/todo/edit.js";
import { brief, count, listed } from "../kernel/words.js";
import { isId } from "../operations/core/names.js";
import { sha256 } from "../system/digest.js";
import type { Item } from "./source.js";
import { validate } from "./validate.js";

export interface ImportResult {
  source: string;
  path: string;
  goal_ids: string[];
  added: number;
  already_there: number;
  /** What was not imported, in one sentence each. */
  skipped: string[];
}

interface Adoption {
  /** For `addTodos`: the items that are not here yet. */
  todos: NewTodo[];
  /** For `editTodo`, after those: todos of an earlier import that wait for new ones. */
  links: EditTodo[];
  /** The todo's id for each item's key, old and new. */
  ids: Map<string, string>;
  alreadyThere: number;
  skipped: string[];
}

const LIKENESS_DIGITS = 8;
const KEY_DIGITS = 4;
const MADE_ID = new RegExp(`^i-[0-9a-f]{${LIKENESS_DIGITS}}(?=[0-9a-f]{${KEY_DIGITS},}$)`);

/** The first part of a generated id. Items with the same `likeness` share it. */
function stemOf(origin: string, item: Item): string {
  return `i-${sha256(`${origin}\n${item.likeness ?? item.key}`).slice(0, LIKENESS_DIGITS)}`;
}

function madeId(stem: string, item: Item, isTaken: (id: string) => boolean): string {
  const whole = stem + sha256(item.key);
  let length = stem.length + KEY_DIGITS;
  while (length < whole.length && isTaken(whole.slice(0, length))) length++;
  return whole.slice(0, length);
}

/**
 * The note by which a later import recognises a todo that kept its source's id. The id does not name the source, and
 * the text may be edited on either side.
 */
function provenance(origin: string, item: Item): string {
  return `Imported from ${origin} (${brief(item.key, 200)}).`;
}

/** The ids of the items that are here already, by key. */
function recognise(state: State, origin: string, stems: Map<Item, string>): Map<string, string> {
  const ids = new Map<string, string>();
  const claimed = new Set<string>();
  for (const [item, stem] of stems) {
    const namesake = state.todos.get(item.id ?? "");
    const isSame = namesake?.text === item.text || namesake?.notes?.includes(provenance(origin, item));
    const found =
      state.todos.get(madeId(stem, item, (id) => claimed.has(id))) ??
      (namesake && isSame && !claimed.has(namesake.id) ? namesake : undefined);
    if (!found) continue;
    ids.set(item.key, found.id);
    claimed.add(found.id);
  }
  // An item that has moved has a new key. It is matched with a todo whose id has the same stem and that no other item
  // has matched.
  const spare = new Map<string, string[]>();
  for (const id of state.todos.keys()) {
    const stem = claimed.has(id) ? undefined : MADE_ID.exec(id)?.[0];
    if (stem && !spare.get(stem)?.push(id)) spare.set(stem, [id]);
  }
  for (const [item, stem] of stems) {
    const id = item.likeness === undefined || ids.has(item.key) ? undefined : spare.get(stem)?.shift();
    if (id) ids.set(item.key, id);
  }
  return ids;
}

/**
 * `state` has to hold every todo (`need: { todos: "all" }`). `origin` names the source, the same at every import.
 * `reserved` are ids that other steps of the same commit will take.
 */
export function adopt(state: State, origin: string, items: readonly Item[], reserved: Iterable<string> = []): Adoption {
  validate(items);
  const stems = new Map(items.map((item) => [item, stemOf(origin, item)]));
  const ids = recognise(state, origin, stems);
  const [old, fresh] = [items.filter(({ key }) => ids.has(key)), items.filter(({ key }) => !ids.has(key))];
  const given = new Set(reserved);
  const isTaken = (id: string): boolean =>
    given.has(id) || state.todos.has(id) || state.gates.has(id) || /^g\d+$/.test(id);
  const skipped: string[] = [];
  for (const [item, stem] of stems) {
    if (ids.has(item.key)) continue;
    const id = item.id !== undefined && isId(item.id) && !isTaken(item.id) ? item.id : madeId(stem, item, isTaken);
    if (item.id !== undefined && id !== item.id)
      skipped.push(
        `The id "${brief(item.id)}" is ${isId(item.id) ? "taken" : "not valid here"}, so that todo is ${id}.`,
      );
    given.add(id);
    ids.set(item.key, id);
  }
  const idOf = (key: string): string => ids.get(key) as string;

  const todos = fresh.map((item): NewTodo => {
    const { key, likeness: _likeness, at: _at, after, ...plan } = item;
    const id = idOf(key);
    return {
      ...plan,
      id,
      after: after?.length ? [...new Set(after)].map(idOf) : undefined,
      notes: id === item.id ? [...(item.notes ?? []), provenance(origin, item)] : item.notes,
      unaccepted: commandsOf(item).length > 0 || undefined,
    };
  });

  const freshKeys = new Set(fresh.map(({ key }) => key));
  const links: EditTodo[] = [];
  const finishedThere: string[] = [];
  for (const item of old) {
    const todo = state.todos.get(idOf(item.key));
    if (!todo || isFinished(todo)) continue;
    if (item.status) finishedThere.push(todo.id);
    const addAfter = (item.after ?? []).filter((key) => freshKeys.has(key)).map(idOf);
    if (addAfter.length > 0) links.push({ todo: todo.id, addAfter });
  }
  if (finishedThere.length > 0) {
    skipped.push(
      `Finished in the source since the last import, but left open here: ${count(finishedThere.length, "todo")} (${listed(finishedThere)}).`,
    );
  }
  return { todos, links, ids, alreadyThere: old.length, skipped };
}
