// An import never changes a todo that is here, so it says where the source and the project have come to differ.
import type { Todo } from "../kernel/model.js";
import { isFinished } from "../kernel/retention.js";
import type { State } from "../kernel/state.js";
import { listed } from "../kernel/words.js";
import { cameFrom, unnumbered } from "./recognise.js";
import { inQuotes, type Report } from "./report.js";
import type { Item } from "./source.js";

interface Comparison {
  state: State;
  origin: string;
  items: readonly Item[];
  /** The todos of earlier imports, by their items' keys. */
  known: Map<string, Todo>;
  /** The todo's id for each item's key, old and new. */
  ids: Map<string, string>;
}

/** What an open item asks for and its todo lacks. Whatever else the todo has gained here is no difference. */
function lackedBy(todo: Todo, item: Item, known: Comparison["known"]): string[] {
  const waits = new Set(todo.after);
  const awaited = (item.after ?? []).flatMap((key) => known.get(key) ?? []).filter((other) => !isFinished(other));
  const ofPlan = {
    priority: item.priority !== undefined && item.priority !== todo.priority,
    "hold for a person's approval": item.needsApproval !== undefined && item.needsApproval !== todo.needsApproval,
    "start time": item.notBefore !== undefined && item.notBefore !== todo.notBefore,
    dependencies: awaited.some(({ id }) => !waits.has(id)),
  };
  const settings = Object.entries(ofPlan).flatMap(([name, lacks]) => (lacks && !isFinished(todo) ? name : []));
  const notes = new Set(todo.notes);
  const note = item.notes?.find((each) => !notes.has(each));
  return note === undefined ? settings : [...settings, `note ${inQuotes(note)}`];
}

function compare(item: Item, todo: Todo, known: Comparison["known"], report: Report): void {
  const say = (sentence: string): void => report.odd(item.at, sentence);
  // Without an id, an item that was reworded is a new one. So any other text than a renumbered one was edited here.
  if (todo.text !== item.text && (item.id !== undefined || unnumbered(todo.text) === unnumbered(item.text)))
    say(`${inQuotes(item.text)} counts as the todo ${todo.id}, which reads ${inQuotes(todo.text)} here.`);
  else if (item.id !== undefined && todo.id !== item.id && !todo.id.startsWith("i-"))
    say(`${inQuotes(item.id)} is here already, as ${todo.id}.`);
  if (item.status) {
    if (!isFinished(todo)) say(`${todo.id} is ${item.status} in the source, but was left open here.`);
    return;
  }
  const arrivedFinished = isFinished(todo) && todo.finishedAt === todo.createdAt;
  if (arrivedFinished)
    say(`${todo.id} is open in the source, but was imported as ${todo.status}. Run "loopx todo reopen ${todo.id}".`);
  const lacked = lackedBy(todo, item, known);
  if (lacked.length > 0) say(`${todo.id} is ${todo.status} here, and was not given the source's ${listed(lacked)}.`);
}

export function reportDifferences({ state, origin, items, known, ids }: Comparison, report: Report): void {
  const matched = new Set(ids.values());
  const others = [...state.todos.values()].filter((todo) => !matched.has(todo.id) && !isFinished(todo));
  const byText = new Map(others.map(({ id, text }) => [text, id]));
  for (const item of items) {
    const todo = known.get(item.key);
    const twin = byText.get(item.text);
    if (todo) compare(item, todo, known, report);
    else if (twin !== undefined)
      report.odd(item.at, `${ids.get(item.key)} was added, although the todo ${twin} has the same text.`);
  }
  for (const { id, text } of others.filter((todo) => cameFrom(origin, todo)))
    report.note(`${id} (${inQuotes(text)}) came with an earlier import, and is not in this one. It was left open.`);
}
