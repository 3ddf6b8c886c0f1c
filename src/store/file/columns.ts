// A long list of todos in a form that is quick to read: a field's name, and a value that many share, stand once.

import type { Todo } from "../../kernel/model.js";
import { groupBy } from "../../system/groups.js";

type Fields = Record<string, unknown>;

/** A list, or texts joined by `BETWEEN`. Splitting one long text is much cheaper than parsing many short ones. */
type Texts = string[] | string;

/** A character that JSON needs no escape for, and that texts hardly ever hold. */
const BETWEEN = "\x7f";

/** Todos that have the same fields. */
interface Group {
  /** The first of them. Its values hold for the others too, except in the fields that have a column. */
  first: Fields;
  /** For each further field whose values differ, the value in each of them. */
  columns: Record<string, unknown[]>;
}

export interface TodoColumns {
  /** These differ in nearly all todos, and a field that the code names is filled much faster than another. */
  id: Texts;
  text: Texts;
  order: number[];
  groups: Group[];
  /** The list, as stretches of todos that belong to one group. */
  runs: [group: number, length: number][];
}

const joined = (texts: string[]): Texts => (texts.some((text) => text.includes(BETWEEN)) ? texts : texts.join(BETWEEN));
const parted = (texts: Texts): string[] => (typeof texts === "string" ? texts.split(BETWEEN) : texts);

const fieldsOf = (row: Fields): string[] => Object.keys(row).filter((field) => row[field] !== undefined);

function groupOf(rows: Fields[]): Group {
  const first = rows[0] as Fields;
  // A list or an object always gets a column, so that no two todos come to share one.
  const differing = fieldsOf(first).filter(
    (field) =>
      !["id", "text", "order"].includes(field) &&
      rows.some((row) => row !== first && (row[field] !== first[field] || typeof row[field] === "object")),
  );
  return { first, columns: Object.fromEntries(differing.map((field) => [field, rows.map((row) => row[field])])) };
}

export function toColumns(todos: Todo[]): TodoColumns {
  const rows = todos as unknown as Fields[];
  const shapes = rows.map((row) => fieldsOf(row).join());
  const alike = groupBy(rows.keys(), (place) => shapes[place] as string);
  const numbers = new Map([...alike.keys()].map((shape, number) => [shape, number]));
  const runs: TodoColumns["runs"] = [];
  shapes.forEach((shape, place) => {
    const last = runs.at(-1);
    if (last && shape === shapes[place - 1]) last[1]++;
    else runs.push([numbers.get(shape) as number, 1]);
  });
  return {
    id: joined(todos.map(({ id }) => id)),
    text: joined(todos.map(({ text }) => text)),
    order: todos.map(({ order }) => order),
    groups: [...alike.values()].map((places) => groupOf(places.map((place) => rows[place] as Fields))),
    runs,
  };
}

/** The todos by id, in their order. */
export function fromColumns({ id, text, order, groups, runs }: TodoColumns): Map<string, Todo> {
  const [ids, texts] = [parted(id), parted(text)];
  const readers = groups.map(({ first, columns }) => ({ first, columns, fields: Object.keys(columns), read: 0 }));
  const todos = new Map<string, Fields>();
  let place = 0;
  runs.forEach((run) => {
    const group = readers[run[0]] as (typeof readers)[number];
    const { first, columns, fields } = group;
    for (const end = place + run[1]; place < end; place++, group.read++) {
      const row = { ...first };
      row.id = ids[place];
      row.text = texts[place];
      row.order = order[place];
      for (let at = 0; at < fields.length; at++)
        row[fields[at] as string] = columns[fields[at] as string]?.[group.read];
      todos.set(row.id as string, row);
    }
  });
  return todos as unknown as Map<string, Todo>;
}
