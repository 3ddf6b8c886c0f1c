// loopx runs checks, probes and effects with its own rights. So a command that a confined agent wrote,
// or that came from an imported file, runs only if it is allowed, or once a person has accepted it.
// On a goal with a sandbox, checks and most probes run inside it, and so need neither.

import { KEPT } from "../limits.js";
import type { Check, Gate, Goal, Probe, Todo, TodoPlan } from "../model.js";
import { isFinished } from "../retention.js";
import type { Transition, View } from "../transition.js";
import { listed } from "../words.js";
import { openGate, pendingGates } from "./gate.js";

const COMMANDS_PER_GATE = 20;

/** What the caller may have loopx run, or nothing if it is not confined. */
export function allowanceOf({ state, actor }: View): string[] | undefined {
  if (actor.sandboxed) return [];
  if (actor.person) return undefined;
  return actor.allowed ?? state.turns.get(actor.turn ?? state.agents.get(actor.id)?.turn ?? "")?.allowed;
}

/** A pattern is a whole command, or its first words and " *". "*" alone allows everything. */
export function matchesAllowance(patterns: readonly string[], command: string): boolean {
  if (patterns.includes("*") || patterns.includes(command)) return true;
  // Substitutions, redirections and background jobs do what the first words do not show.
  if (/[`<>\n\r]|\$\(|\$\{|(?<!&)&(?!&)/.test(command)) return false;
  const fits = (part: string, pattern: string): boolean =>
    part === pattern || (pattern.endsWith(" *") && `${part} `.startsWith(pattern.slice(0, -1)));
  return command
    .split(/&&|\|\||[;|]/)
    .every((part) => patterns.some((pattern) => fits(part.trim().replace(/^! /, ""), pattern)));
}

function isAllowed(view: View, goal: Goal | undefined, command: string): boolean {
  const allowed = allowanceOf(view);
  if (!allowed) return true;
  const checks = [...view.state.todos.values()].map((todo) =>
    todo.goal === goal?.id && !isFinished(todo) ? acceptedCheck(todo) : undefined,
  );
  // In a sandbox anything may be a check, so being one says nothing for a command.
  const known = goal?.sandbox ? [] : [goal?.check, ...checks].flatMap((check) => check?.command ?? []);
  // These are whole commands; only the allowance itself holds patterns.
  const exact = [...known, ...(goal?.accepted ?? [])];
  const granted = view.actor.sandboxed ? [] : (goal?.granted?.allow ?? []);
  return (
    exact.includes(command) ||
    matchesAllowance([...allowed, ...granted, ...exact.filter((item) => !item.endsWith("*"))], command)
  );
}

/** Whether the caller may have loopx run a check, a probe or a set-up. These run in the goal's sandbox, if it has one. */
export function mayHaveRun(view: View, goalId: string | undefined, command: string): boolean {
  const goal = view.state.goals.get(goalId ?? "");
  return goal?.sandbox !== undefined || isAllowed(view, goal, command);
}

/**
 * The same for an effect, a readback or a provider, which no sandbox confines. From inside one, only a line that a
 * person accepted counts, and only whole.
 */
export function mayHaveRunOutside(view: View, goalId: string | undefined, line: string): boolean {
  const goal = view.state.goals.get(goalId ?? "");
  return view.actor.sandboxed ? (goal?.accepted ?? []).includes(line) : isAllowed(view, goal, line);
}

export function probeLine(probe: Probe): string {
  if ("provider" in probe) return `extension ${probe.provider} ${JSON.stringify(probe.input)}`;
  return "command" in probe ? probe.command : "url" in probe ? `curl ${probe.url}` : `cat ${probe.file}`;
}

/** What loopx would run, fetch or read for a todo. */
export function commandsOf({ check, monitor }: Pick<TodoPlan, "check" | "monitor">): string[] {
  const probe = monitor?.probe;
  return [check?.command, probe && probeLine(probe)].filter((command) => command !== undefined);
}

export function needsAcceptance(view: View, goalId: string, plan: Pick<TodoPlan, "check" | "monitor">): boolean {
  const { check, monitor } = plan;
  if (check && !mayHaveRun(view, goalId, check.command)) return true;
  if (!monitor) return false;
  const mayRun = "provider" in monitor.probe ? mayHaveRunOutside : mayHaveRun;
  return !mayRun(view, goalId, probeLine(monitor.probe));
}

/** A todo's check, if it may run. */
export function acceptedCheck(todo: Todo): Check | undefined {
  return todo.unaccepted ? undefined : todo.check;
}

export function askToAccept(tx: Transition, goal: string, commands: string[], blocks: string[]): string {
  const same = pendingGates(
    tx,
    (gate) => gate.goal === goal && JSON.stringify([gate.commands, gate.blocks]) === JSON.stringify([commands, blocks]),
  );
  const which = commands.length === 1 ? "this command" : "these commands";
  const question = `May loopx run ${which} with your rights${blocks.length > 0 ? `, for ${listed(blocks)}` : ""}? No person has allowed that yet.\n${commands.map((command) => `$ ${command}`).join("\n")}`;
  return (
    same[0]?.id ??
    openGate(tx, { goal, kind: "commands", question, commands, blocks, blocksGoal: blocks.length === 0 || undefined })
  );
}

/** Asks about each of these todos that no gate asks about yet, a screenful of commands at a time. */
export function askAboutCommands(tx: Transition, unaccepted: Todo[]): void {
  const asked = new Set(pendingGates(tx, (gate) => gate.kind === "commands").flatMap((gate) => gate.blocks));
  let batch: { goal: string; commands: Set<string>; blocks: string[] } | undefined;
  const batches: NonNullable<typeof batch>[] = [];
  for (const todo of unaccepted.filter(({ id }) => !asked.has(id))) {
    if (batch?.goal !== todo.goal || batch.commands.size >= COMMANDS_PER_GATE) {
      batch = { goal: todo.goal, commands: new Set(), blocks: [] };
      batches.push(batch);
    }
    for (const command of commandsOf(todo)) batch.commands.add(command);
    batch.blocks.push(todo.id);
  }
  for (const { goal, commands, blocks } of batches) askToAccept(tx, goal, [...commands], blocks);
}

/** An approval accepts the commands that the question showed, and no others. */
export function acceptCommands(tx: Transition, gate: Gate): void {
  const shown = gate.commands ?? [];
  tx.include("goals", gate.goal, "accepted", shown, KEPT.acceptedCommands);
  for (const todo of gate.blocks.flatMap((id) => tx.state.todos.get(id) ?? [])) {
    if (!isFinished(todo) && commandsOf(todo).every((command) => shown.includes(command)))
      tx.patch("todos", todo.id, { unaccepted: null });
  }
}
