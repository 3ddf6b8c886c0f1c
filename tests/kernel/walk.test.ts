// Seeded walks through commands in orders that nobody would write down. The world checks replay
// and retention at each step; the promises are checked here.
import { expect, it } from "vitest";
import { mayRun } from "../../src/kernel/decision.js";
import { agent, ann, bob, check, HOUR, MINUTE, owner, ran, started, type World } from "./world.js";

type Pick = <T>(items: readonly T[]) => T;

function picker(seed: number): Pick {
  let value = seed;
  return <T>(items: readonly T[]): T => {
    value = (Math.imul(value, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((value / 2 ** 32) * items.length)] as T;
  };
}

function step(w: World, pick: Pick): void {
  const actor = pick([ann, ann, bob, owner]);
  const names = ["a", "b", "c", "d", "t1", "t2", "t3"];
  const [todo, other] = [pick(names), pick(names)];
  const gate = pick([...w.board().pendingGates.map(({ id }) => id), "g1"]);
  const monitor = {
    probe: { command: "ci" },
    maxEveryMs: HOUR,
    until: pick(["ok", undefined]),
    deadline: w.now + 2 * HOUR,
  };
  const plan = pick([
    {},
    { check },
    { after: [other] },
    { reviews: other },
    { scope: ["docs"] },
    { everyMs: HOUR },
    { needsApproval: "deploy", pinRevision: true },
    { monitor, everyMs: MINUTE, pinRevision: true },
  ]);
  const claim = (): unknown => w.claim(actor, pick([undefined, todo]), pick([true, undefined]));
  const update = (): unknown =>
    w.update(
      {
        status: pick([undefined, "done", "done", "blocked", "changes-requested"] as const),
        note: "n",
        check: ran(pick(["passed", "failed"] as const)),
      },
      actor,
    );
  const add = (): unknown =>
    w.send(actor, { type: "addTodos", todos: [{ id: pick([todo, undefined]), text: "x", ...plan }] });
  const answer = (): unknown =>
    w.send(owner, {
      type: "answerGate",
      gate,
      verdict: pick(["approved", "approved", "answered", "rejected"] as const),
      revision: pick(["[]", "other"]),
    });
  const poll = (): void => {
    w.must(actor, { type: "takeProbes" });
    for (const id of (w.result as { todos: string[] }).todos) {
      const outcome = pick(["error", "failing", "finished", "pending"] as const);
      w.must(actor, { type: "recordProbe", todo: id, result: { outcome, digest: outcome, output: outcome } });
    }
  };
  pick([
    ...[claim, update, add, answer].flatMap((act) => [act, act, act]),
    poll,
    () => w.edit(),
    () => w.gitCommit(),
    () => w.pass(pick([MINUTE, HOUR])),
    () => w.release(actor, pick([undefined, todo])),
    () => w.send(actor, { type: "renew" }),
    () => w.send(actor, { type: "spendSlot", tokens: 5 }),
    () => w.send(actor, { type: pick(["cancelTodo", "reopenTodo"] as const), todo }),
    () => w.send(actor, { type: "editTodo", todo, addAfter: [other] }),
    () => w.send(actor, { type: "splitTodo", todo, parts: [{ text: "part" }] }),
    () => w.send(actor, { type: "askGate", question: "?", blocks: pick([undefined, [todo, other]]), expiresMs: HOUR }),
    () => w.send(owner, { type: "resumeGoal" }),
    () => w.send(actor, { type: "startEffect", key: pick(["k", "l"]), command: "c", commandDigest: "c" }),
  ])();
}

function checkPromises(w: World): void {
  const { state, openTurns, gatesOn } = w.board(ann, { todos: "all", turns: "all", gates: "all" });
  const todos = [...state.todos.values()];
  expect(new Set(openTurns.map((turn) => turn.todo)).size, "one live turn a todo").toBe(openTurns.length);
  expect(new Set(openTurns.map((turn) => turn.agent)).size, "one live turn an agent").toBe(openTurns.length);
  expect(w.goal().spent.turns, "one charge a turn").toBe([...state.turns.values()].filter((turn) => turn.slots).length);
  expect(w.goal().finished.done).toBe(todos.filter((todo) => todo.status === "done").length);
  expect(
    todos.filter((todo) => todo.status === "done" && todo.check && !todo.verified),
    "done is proved",
  ).toEqual([]);
  expect(
    todos.filter(
      (todo) => todo.status === "blocked" && !gatesOn.get(todo.id)?.some((gate) => gate.status === "pending"),
    ),
    "a blocked todo has a question",
  ).toEqual([]);
  const decided = w.decision(agent("newcomer"));
  if (decided.decision === "wait" && decided.reason !== "monitor_pending")
    expect(decided.changesAt, `${decided.message} has an end`).toBeDefined();
  if (mayRun(decided) && decided.todo) expect(w.why(decided.todo.id, agent("newcomer"))).toEqual([]);
}

it.each(Array.from({ length: 12 }, (_, i) => i + 1))("keeps the promises on walk %i", (seed) => {
  const [w, pick] = [started({ quota: { slots: 8, windowMs: HOUR, stallLimit: 2 } }), picker(seed * 7919)];
  for (let i = 0; i < 120; i++) {
    step(w, pick);
    checkPromises(w);
  }
});
