// A long list of records in a form that is quick to read: a field's name, and a value that many share, stand once.

import { groupBy } from "../../system/groups.js";

type Fields = Record<string, unknown>;

/** A list of values, or texts joined by `BETWEEN`. Splitting one long text is much cheaper than parsing many short ones. */
type Column = unknown[] | string;

/** A character that JSON needs no escape for, and that texts hardly ever hold. */
const BETWEEN = "\x7f";

/** Records that have the same fields. */
export interface Group {
  /** Where each of them stands in the whole list. */
  places: number[];
  /** The first of them. Its values hold for the others too, except in the fields of `columns`. */
  first: Fields;
  /** For each field whose values differ, the value in each record. */
  columns: Record<string, Column>;
}

function columnOf(values: unknown[]): Column {
  return values.every((value) => typeof value === "string" && !value.includes(BETWEEN)) ? values.join(BETWEEN) : values;
}

export function toColumns(records: object[]): Group[] {
  const rows = records as Fields[];
  const fieldsOf = (row: Fields): string[] => Object.keys(row).filter((field) => row[field] !== undefined);
  const alike = groupBy(rows.keys(), (place) => fieldsOf(rows[place] as Fields).join());
  return [...alike.values()].map((places) => {
    const group = places.map((place) => rows[place] as Fields);
    const first = group[0] as Fields;
    // A list or an object always gets a column, so that no two records come to share one.
    const differing = fieldsOf(first).filter((field) =>
      group.some((row) => row !== first && (row[field] !== first[field] || typeof row[field] === "object")),
    );
    const columns = Object.fromEntries(differing.map((field) => [field, columnOf(group.map((row) => row[field]))]));
    return { places, first, columns };
  });
}

export function fromColumns<T>(groups: Group[]): T[] {
  const rows = new Array<Fields>(groups.reduce((sum, { places }) => sum + places.length, 0));
  for (const { places, first, columns } of groups) {
    const fields = Object.keys(columns);
    const values = Object.values(columns).map((column) =>
      typeof column === "string" ? column.split(BETWEEN) : column,
    );
    places.forEach((place, n) => {
      const row = { ...first };
      for (let at = 0; at < fields.length; at++) row[fields[at] as string] = values[at]?.[n];
      rows[place] = row;
    });
  }
  return rows as T[];
}
