// Turns a source's items into todos that the kernel will take, and reports each change that this needs.
import { commandsOf } from "../kernel/gate/allowance.js";
import { LIMITS } from "../kernel/limits.js";
import { isFinished } from "../kernel/retention.js";
import type { State } from "../kernel/state.js";
import type { NewTodo } from "../kernel/todo/add.js";
import type { EditTodo } from "../kernel/todo/edit.js";
import { brief } from "../kernel/words.js";
import { isId } from "../operations/core/names.js";
import { limitError } from "../system/errors.js";
import { cutCycles, type Waits } from "./cycles.js";
import { reportDifferences } from "./differences.js";
import { madeId, provenance, recognise } from "./recognise.js";
import { inQuotes, type Report } from "./report.js";
import type { Item } from "./source.js";

export interface ImportResult {
  source: string;
  path: string;
  goal_ids: string[];
  added: number;
  already_there: number;
  /** What was left out or changed, in one sentence each. */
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
}

const NOTE_PIECES = new RegExp(`.{1,${LIMITS.textChars / 2}}`, "gsu");
const SHORTENED_CHARS = 200;

/** The item within the limits on text. Nothing is lost: what is too long goes into several notes. */
function fitted(item: Item, report: Report): Item {
  const isLong = (text: string): boolean => text.length > LIMITS.textChars;
  const notes = [...(isLong(item.text) ? [item.text] : []), ...(item.notes ?? [])];
  if (!notes.some(isLong)) return item;
  report.odd(item.at, `a text of over ${LIMITS.textChars} characters was split into several notes.`);
  return {
    ...item,
    text: isLong(item.text) ? brief(item.text, SHORTENED_CHARS) : item.text,
    notes: notes.flatMap((note) => (isLong(note) ? (note.match(NOTE_PIECES) ?? []) : [note])),
  };
}

/** The waits that each todo gains, by its id. With the waits that are here already, they form no cycle. */
function newWaits(state: State, items: readonly Item[], ids: Map<string, string>, report: Report): Waits {
  const byId = new Map(items.map((item) => [ids.get(item.key) as string, item]));
  const isNew = (from: string, to: string): boolean => !state.todos.has(from) || !state.todos.has(to);
  const isOver = (id: string): boolean => {
    const todo = state.todos.get(id);
    return todo ? isFinished(todo) : byId.get(id)?.status !== undefined;
  };
  const waits: Waits = new Map([...state.todos.values()].map(({ id, after = [] }) => [id, [...after]]));
  for (const [id, { after = [] }] of byId) {
    if (state.todos.has(id) && isOver(id)) continue;
    const added = [...new Set(after)].map((key) => ids.get(key) as string).filter((other) => isNew(id, other));
    waits.set(id, [...(waits.get(id) ?? []), ...added]);
  }
  // A cycle through finished work is cut there, where the wait holds nothing up.
  const cuts = [
    ...cutCycles(new Map([...waits].filter(([id]) => !isOver(id))), isNew),
    ...cutCycles(waits, (from, to) => isOver(from) && isNew(from, to)),
    ...cutCycles(waits, isNew),
  ];
  for (const [from, to] of cuts)
    report.odd((byId.get(from) as Item).at, `the wait of ${from} for ${to} was left out, as it would close a cycle.`);
  return new Map([...byId.keys()].map((id) => [id, (waits.get(id) ?? []).filter((other) => isNew(id, other))]));
}

/**
 * `state` has to hold every todo (`need: { todos: "all" }`). `origin` names the source, the same at every import.
 * `reserved` are ids that other steps of the same commit will take.
 */
export function adopt(
  state: State,
  origin: string,
  read: readonly Item[],
  report: Report,
  reserved: Iterable<string> = [],
): Adoption {
  const extra = read[LIMITS.itemsPerCommand];
  if (extra) throw limitError(`${extra.at.file} has ${read.length} items; the limit is ${LIMITS.itemsPerCommand}.`);
  const items = read.map((item) => fitted(item, report));
  const known = recognise(state, origin, items);
  const ids = new Map<string, string>();
  const given = new Set(reserved);
  const isTaken = (id: string): boolean =>
    given.has(id) || state.todos.has(id) || state.gates.has(id) || /^g\d+$/.test(id);
  for (const item of items) {
    const todo = known.get(item.key);
    const own = item.id !== undefined && isId(item.id) && !isTaken(item.id) ? item.id : undefined;
    const id = todo?.id ?? own ?? madeId(origin, item, isTaken);
    if (!todo && item.id !== undefined && !own) {
      const why = isId(item.id) ? "taken" : "not valid here";
      report.odd(item.at, `the id ${inQuotes(item.id)} is ${why}, so that todo is ${id}.`);
    }
    given.add(id);
    ids.set(item.key, id);
  }

  const waits = newWaits(state, items, ids, report);
  reportDifferences({ state, origin, items, known, ids }, report);
  const todos: NewTodo[] = [];
  const links: EditTodo[] = [];
  for (const item of items) {
    const { key, likeness: _likeness, at: _at, ...plan } = item;
    const id = ids.get(key) as string;
    const after = waits.get(id) ?? [];
    if (known.has(key)) {
      if (after.length > 0) links.push({ todo: id, addAfter: after });
      continue;
    }
    todos.push({
      ...plan,
      id,
      after: after.length > 0 ? after : undefined,
      notes: id === item.id ? [...(item.notes ?? []), provenance(origin, id)] : item.notes,
      unaccepted: commandsOf(item).length > 0 || undefined,
    });
  }
  return { todos, links, ids, alreadyThere: known.size };
}
