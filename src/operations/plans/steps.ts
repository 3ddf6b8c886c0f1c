// The kernel steps that bring a goal's todos to what a plan says. The kernel decides whether the caller may take them.
import { faultAt } from "../../importers/source.js";
import type { Step } from "../../kernel/decide.js";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Todo } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import { patched, type State } from "../../kernel/state.js";
import type { Path } from "./document.js";
import { difference, todoEntry } from "./entries.js";
import type { Plan, PlanItem } from "./read.js";

export interface PlannedStep {
  step: Step;
  path: Path;
}

function checkItem(plan: Plan, { todo, path }: PlanItem, state: State, goal: string, ids: Set<string>): void {
  for (const [key, targets] of [
    ["after", todo.after ?? []],
    ["reviews", todo.reviews ? [todo.reviews] : []],
  ] as const) {
    const missing = targets.find((id) => !ids.has(id) && !state.todos.has(id));
    if (missing) throw faultAt(plan.at([...path, key]), `"${key}" names "${missing}", but no todo has that id.`);
  }
  const held = state.todos.get(todo.id);
  if (held && held.goal !== goal)
    throw faultAt(plan.at(path), `the id "${todo.id}" belongs to a todo of the goal ${held.goal}. Pick another.`);
  if (held && Boolean(held.monitor) !== Boolean(todo.monitor))
    throw faultAt(plan.at(path), `"${todo.id}" cannot change between a todo and a monitor. Give it a new id.`);
}

function editOf({ todo, relative }: PlanItem, held: Todo) {
  // "In two days" counts from the first apply; otherwise every apply would put it off again.
  const timeOf = (wanted?: number, set?: number): number | undefined => (relative ? (set ?? wanted) : wanted);
  return {
    text: todo.text,
    priority: todo.priority ?? DEFAULTS.priority,
    check: todo.check ?? null,
    reviews: todo.reviews ?? null,
    needsApproval: todo.needsApproval ?? null,
    pinRevision: todo.pinRevision ?? null,
    requires: todo.requires ?? null,
    workspace: todo.workspace ?? null,
    scope: todo.scope ?? null,
    notBefore: timeOf(todo.notBefore, held.notBefore) ?? null,
    everyMs: todo.everyMs ?? null,
    monitor: todo.monitor && { ...todo.monitor, deadline: timeOf(todo.monitor.deadline, held.monitor?.deadline) },
  };
}

export function todoSteps(plan: Plan, state: State, goal: string): { steps: PlannedStep[]; skipped: string[] } {
  const ids = new Set(plan.items.map(({ todo }) => todo.id));
  const unlinks: PlannedStep[] = [];
  const edits: PlannedStep[] = [];
  const skipped: string[] = [];
  for (const item of plan.items) {
    checkItem(plan, item, state, goal, ids);
    const { todo, path } = item;
    const held = state.todos.get(todo.id);
    if (!held) continue;
    // Splits and failed probes add links of their own, to younger todos that the file does not know.
    const cameLater = (id: string): boolean => !ids.has(id) && (state.todos.get(id)?.order ?? 0) > held.order;
    const removeAfter = (held.after ?? []).filter((id) => !todo.after?.includes(id) && !cameLater(id));
    const addAfter = (todo.after ?? []).filter((id) => !held.after?.includes(id));
    const set = editOf(item, held);
    const differs = addAfter.length > 0 || difference(todoEntry(held), todoEntry(patched<Todo>(held, set))).length > 0;
    if (isFinished(held)) {
      if (differs || removeAfter.length > 0) skipped.push(`${held.id} is ${held.status}, so it stays as it was.`);
      continue;
    }
    if (todo.status) skipped.push(`${held.id} stays unfinished: "status" counts only when a todo is added.`);
    const note = todo.notes?.find((text) => !held.notes?.join("\n").includes(text));
    if (removeAfter.length > 0) unlinks.push({ path, step: { type: "editTodo", todo: held.id, removeAfter } });
    if (differs || note) edits.push({ path, step: { type: "editTodo", todo: held.id, set, addAfter, note } });
  }
  const todos = plan.items.map(({ todo }) => todo).filter(({ id }) => !state.todos.has(id));
  const adds: PlannedStep[] = todos.length > 0 ? [{ path: ["todos"], step: { type: "addTodos", goal, todos } }] : [];
  // Old links go first, so that turning a dependency round never looks like a cycle.
  return { steps: [...unlinks, ...adds, ...edits], skipped };
}
