// A project with a clock and a workspace that tests move by hand. It retires records after every
// commit and loads only what a command names, and it checks the kernel's invariants at each step.
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { type Caller, type Command, decide, look } from "../../src/kernel/decide.js";
import { type Decision, decision, mayRun } from "../../src/kernel/decision.js";
import type { StartGoal } from "../../src/kernel/goal/goal.js";
import { windowUse } from "../../src/kernel/goal/quota.js";
import type { Actor, CheckResult, Gate, Goal, Todo } from "../../src/kernel/model.js";
import { Refusal } from "../../src/kernel/refusal.js";
import { missing, type Need, splitLive } from "../../src/kernel/retention.js";
import { type PutBack, straysOf } from "../../src/kernel/scope/strays.js";
import { apply, copyState, type Event, emptyState, type State, TABLES } from "../../src/kernel/state.js";
import { setBackBy } from "../../src/kernel/time/clock.js";
import type { NewTodo } from "../../src/kernel/todo/add.js";
import { type Board, blockers } from "../../src/kernel/todo/board.js";
import type { CheckRun } from "../../src/kernel/turn/check.js";
import type { WriteBack } from "../../src/kernel/turn/judge.js";
import { withRoles } from "../../src/system/baseline/names.js";

export { DAY_MS as DAY, HOUR_MS as HOUR, MINUTE_MS as MINUTE } from "../../src/kernel/limits.js";

export const START = Date.UTC(2030, 0, 1);
export const agent = (id: string, more: Partial<Actor> = {}): Actor => ({
  id,
  person: false,
  machine: "m",
  workspace: ".",
  ...more,
});
export const [ann, bob, owner] = [agent("ann"), agent("bob"), agent("owner", { person: true })];

export const check = { command: "npm test" };
export const ran = (outcome: CheckResult["outcome"], more: Partial<CheckResult> = {}): CheckRun => ({
  result: { ...check, outcome, durationMs: 1, ...more },
});

export type Files = Record<string, string>;
const revisionOf = (files: Files): string => JSON.stringify(Object.entries(files).sort());
const differing = (a: Files, b: Files): string[] => Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);

/** Vitest's comparison is slow on whole states, so it runs only when the quick one sees a difference. */
export function expectSame(actual: unknown, expected: unknown, rule: string): void {
  if (!isDeepStrictEqual(actual, expected)) expect(actual, rule).toEqual(expected);
}

/** The retired records that the operation for a command asks its store for. */
function needOf(command: Command, actor: Actor): Need {
  const field = (name: string): string[] => [(command as Record<string, unknown>)[name] ?? []].flat() as string[];
  const added =
    command.type === "addTodos" ? command.todos.flatMap((todo) => [todo.id, todo.reviews, ...(todo.after ?? [])]) : [];
  return {
    todos: command.type === "closeGoal" ? "all" : [...added, ...["todo", "id", "blocks", "addAfter"].flatMap(field)],
    gates: [...field("gate"), ...field("id")],
    effects: field("key"),
    agents: [actor.id],
    turns: [actor.turn],
    spends: command.type === "setQuota" || command.type === "catchUp" ? "all" : [],
  };
}

export class World {
  now = START;
  files: Files = {};
  /** What the latest accepted command gave. */
  result: unknown;
  protected committed: Files = {};
  private edits = 0;
  protected live = emptyState();
  private readonly retired = emptyState();
  /** Replayed from the whole journal, with nothing ever retired. */
  whole = emptyState();
  readonly journal: Event[] = [];

  /** Gives "ok", or the code of the refusal. */
  send(actor: Actor, command: Command): string {
    const state = this.load(needOf(command, actor));
    const before = structuredClone(state);
    const outcome = decide(state, command, this.caller(actor), this.now);
    expectSame(state, before, "decide leaves its argument alone");
    const code = outcome.result instanceof Refusal ? outcome.result.code : "ok";
    const unretired = decide(this.whole, command, this.caller(actor), this.now).result;
    expect(unretired instanceof Refusal ? unretired.code : "ok", "retiring records changes no verdict").toBe(code);
    if (code === "ok") this.result = outcome.result;
    else
      expect(
        outcome.events.filter((event) => !event.observed && !event.automatic),
        "a refusal only observes",
      ).toEqual([]);
    if (code === "ok" && command.type === "claim")
      expect(mayRun(decision(look(state, this.caller(actor), this.now))), "claim obeys should-run").toBe(true);
    if (outcome.events.length === 0) return code;

    const events: Event[] = JSON.parse(JSON.stringify(outcome.events));
    expectSame(apply(state, events), outcome.state, "replay gives the decided state");
    this.journal.push(...events);
    this.whole = apply(this.whole, events);
    const { live, retired } = splitLive(apply(this.live, events), this.now);
    this.live = live;
    for (const table of TABLES)
      for (const [id, record] of retired[table]) (this.retired[table] as Map<string, unknown>).set(id, record);
    const expected = splitLive(this.whole, this.now).live;
    expectSame(live, expected, "a snapshot keeps up with the whole journal");
    return code;
  }

  /** For set-up, which has to be accepted. */
  must(actor: Actor, command: Command): this {
    expect(this.send(actor, command), command.type).toBe("ok");
    return this;
  }

  add(id: string, plan: Partial<NewTodo> = {}, actor = owner, goal?: string): this {
    return this.must(actor, { type: "addTodos", goal, todos: [{ id, text: id, ...plan }] });
  }

  ask(more: Partial<Extract<Command, { type: "askGate" }>> = {}, actor = owner): this {
    return this.must(actor, { type: "askGate", question: "Which?", ...more });
  }

  answer(gate: string, verdict: "approved" | "rejected" | "answered" = "approved", answer?: string): this {
    return this.must(owner, { type: "answerGate", gate, verdict, answer, revision: revisionOf(this.files) });
  }

  claim(actor = ann, todo?: string, launched?: boolean): string {
    return this.send(actor, { type: "claim", todo, launched, manifestBlob: JSON.stringify(this.files) });
  }

  hold(actor = ann, todo?: string, launched?: boolean): this {
    expect(this.claim(actor, todo, launched), "claim").toBe("ok");
    return this;
  }

  update(more: Partial<WriteBack> = {}, actor = ann): string {
    return this.send(actor, { type: "writeBack", work: this.work(actor), ...more });
  }

  release(actor = ann, todo?: string): string {
    return this.send(actor, { type: "release", todo, work: this.work(actor) });
  }

  /** A whole turn that changes no file. */
  idle(more: Partial<WriteBack> = {}, actor = ann): this {
    expect(this.hold(actor).update(more, actor)).toBe("ok");
    return this;
  }

  /** A whole turn that changes a file. */
  turn(more: Partial<WriteBack> = {}, actor = ann): this {
    expect(this.hold(actor, more.todo).edit().update(more, actor)).toBe("ok");
    return this;
  }

  finish(todo?: string, actor = ann): this {
    return this.turn({ todo, status: "done", check: ran("passed") }, actor);
  }

  repeat(times: number, step: (world: this) => unknown): this {
    for (let i = 0; i < times; i++) step(this);
    return this;
  }

  edit(path = "src/a.ts", content = `v${++this.edits}`): this {
    this.files = { ...this.files, [path]: content };
    return this;
  }

  gitCommit(): this {
    this.committed = this.files;
    return this;
  }

  pass(ms: number): this {
    this.now += ms;
    // Every operation does this before it reads or writes.
    if (setBackBy(this.live, this.now) > 0) this.must(owner, { type: "catchUp" });
    return this;
  }

  board(actor = ann, need: Need = {}): Board {
    return look(this.load({ turns: [actor.turn], ...need }), this.caller(actor), this.now);
  }

  decision(actor = ann): Decision {
    return decision(this.board(actor));
  }

  /** The decision, its reason and its todo, as in "continue/todo_ready a". */
  says(actor = ann): string {
    const { decision, reason, todo } = this.decision(actor);
    return `${decision}/${reason}${todo ? ` ${todo.id}` : ""}`;
  }

  why(id: string, actor = ann): string[] {
    return blockers(this.board(actor, { todos: [id] }), this.todo(id)).map(({ code }) => code);
  }

  todo(id: string): Todo {
    return this.board(ann, { todos: [id] }).state.todos.get(id) as Todo;
  }

  gate(id: string): Gate {
    return this.board(ann, { gates: [id] }).state.gates.get(id) as Gate;
  }

  goal(id = "ship"): Goal {
    return this.board().state.goals.get(id) as Goal;
  }

  slots(): string {
    const { slots, reserved } = windowUse(this.board().state, this.goal(), this.now);
    return `${slots} spent, ${reserved} reserved`;
  }

  caller(actor: Actor): Caller {
    const [revision, head] = [revisionOf(this.files), revisionOf(this.committed)];
    return { actor, checkout: { revision, head, clean: revision === head } };
  }

  work(actor: Actor): WriteBack["work"] {
    const turn = this.whole.turns.get(actor.turn ?? this.whole.agents.get(actor.id)?.turn ?? "");
    if (!turn?.manifestBlob || turn.status === "written_back") return { changes: [] };
    const [before, files]: [Files, Files] = [JSON.parse(turn.manifestBlob), this.filesIn(turn.workspace)];
    return {
      changes: withRoles(
        differing(before, files).map((path) => ({
          path,
          id: files[path] ?? "",
          kind: path in before ? "changed" : "added",
        })),
        [this.whole.todos.get(turn.todo)?.check?.command, this.whole.goals.get(turn.goal)?.check?.command],
      ),
      putBack: this.putBack(turn.goal, turn.workspace),
    };
  }

  /** A world has one workspace, unless a subclass gives it more. */
  filesIn(_workspace: string): Files {
    return this.files;
  }

  /** The strays whose files are as they were, in one workspace or in all. */
  putBack(goal: string, only?: string): PutBack[] {
    return straysOf(this.whole, goal)
      .filter(({ workspace }) => workspace === (only ?? workspace))
      .map(({ todo, at, manifestBlob, paths, workspace }) => ({
        todo,
        at,
        paths: paths.filter((path) => JSON.parse(manifestBlob ?? "{}")[path] === this.filesIn(workspace)[path]),
      }));
  }

  protected load(need: Need): State {
    const state = copyState(this.live);
    let wanted = TABLES.flatMap((table) =>
      need[table] === "all" ? [...this.retired[table].keys()].map((id) => [table, id] as const) : [],
    );
    do {
      for (const [table, id] of wanted)
        if (!state[table].has(id)) (state[table] as Map<string, unknown>).set(id, this.retired[table].get(id));
      wanted = missing(state, need).filter(([table, id]) => this.retired[table].has(id));
    } while (wanted.length > 0);
    return state;
  }
}

/** A project whose goal "ship" has only its starter todo, t1. */
export function started(goal: Partial<StartGoal> = {}): World {
  return new World().must(owner, { type: "startGoal", objective: "Ship", ...goal });
}

/** The same, with the todo "a" in the starter's place. */
export function planned(todo: Partial<NewTodo> = {}, goal: Partial<StartGoal> = {}): World {
  return started(goal).add("a", todo);
}
