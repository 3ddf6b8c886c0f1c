// What agents, a person, the clock and bad luck may do next. Dice choose among what exists at that
// moment, so that most moves are accepted and any history stays valid when it is shrunk.
import type { NewTodo } from "../../src/kernel/todo/add.js";
import { check, HOUR, MINUTE, owner, ran } from "../kernel/world.js";
import { AGENTS, type Simulation } from "./simulation.js";
import { demand, hasEnded } from "./step.js";

export function play(sim: Simulation, dice: number[]): void {
  let thrown = 0;
  const pick = <const T>(items: readonly T[]): T => items[(dice[thrown++ % dice.length] as number) % items.length] as T;
  const { openTurns, pendingGates } = sim.board();
  const actor = pick([...AGENTS, ...AGENTS, owner]);
  const judge = pick([owner, owner, owner, actor]);
  const holder = pick([
    actor,
    ...AGENTS.filter(({ id }) => openTurns.some((turn) => turn.agent === id)).flatMap((one) => [one, one, one]),
  ]);
  const held = sim.whole.todos.get(sim.whole.turns.get(sim.whole.agents.get(holder.id)?.turn ?? "")?.todo ?? "");
  const all = [...sim.whole.todos.values()];
  const ids = [...all, ...all.filter((one) => !hasEnded(one))].map(({ id }) => id);
  const [todo, other, goal] = [pick(ids), pick(ids), pick([...sim.whole.goals.keys()])];
  const add = (...todos: Partial<NewTodo>[]): unknown =>
    sim.send(actor, { type: "addTodos", goal, todos: todos.map((plan) => ({ text: "work", ...plan })) });
  const finishLater = (rest: () => unknown): unknown => (pick([true, false]) ? rest() : sim.inFlight.push(rest));

  const claim = (): unknown => sim.claim(actor, pick([undefined, undefined, todo]), pick([undefined, true]));
  const edit = (): unknown => sim.edit(`${held?.scope?.[0] ?? "src"}/a`, pick([undefined, undefined, "old"]));
  const update = (): unknown =>
    sim.update(
      {
        status: pick([undefined, "done", "done", "done", held?.reviews ? "changes-requested" : "blocked"]),
        note: "n",
        handoffTo: pick([undefined, undefined, undefined, "bob"]),
        check: ran(pick(["passed", "passed", "failed"]), { fingerprint: pick([undefined, "f"]) }),
      },
      holder,
    );
  const idleTurns = (): unknown =>
    sim.repeat(pick([1, 2, 5]), () => sim.claim(actor, todo) === "ok" && sim.update({}, actor));
  const addWork = (): unknown =>
    add(
      pick<Partial<NewTodo>>([
        { check },
        { check, after: [other] },
        { reviews: other },
        { scope: ["docs"], priority: 1 },
        { scope: ["src"], check },
        { everyMs: HOUR },
        { notBefore: sim.now + HOUR },
        { needsApproval: "deploy", pinRevision: pick([true, undefined]), priority: 0 },
      ]),
    );
  const addMonitor = (): unknown => {
    const id = `m${sim.journal.length}`;
    const monitor = {
      probe: { command: "ci" },
      maxEveryMs: HOUR,
      until: pick(["ok", "ok", undefined]),
      deadline: pick([undefined, sim.now + HOUR]),
    };
    return add({ id, monitor, everyMs: MINUTE, pinRevision: pick([true, undefined]) }, { after: [id], priority: 0 });
  };
  const poll = (): void => {
    sim.must(actor, { type: "takeProbes" });
    for (const id of (sim.result as { todos: string[] }).todos) {
      const ends = sim.whole.todos.get(id)?.monitor?.until ? "finished" : "pending";
      const outcome = pick([ends, ends, "error", "failing", "pending"]);
      finishLater(() =>
        sim.must(actor, { type: "recordProbe", todo: id, result: { outcome, digest: outcome, output: outcome } }),
      );
    }
  };
  const ask = (): unknown =>
    sim.send(holder, {
      type: "askGate",
      goal,
      question: "May I?",
      blocks: pick([undefined, [todo], [todo, other]]),
      grants: pick(["deploy", "other", undefined]),
      pinRevision: pick([true, undefined]),
      expiresMs: pick([HOUR, undefined]),
    });
  const answer = (): void => {
    const gate = pick(pendingGates);
    if (!gate) return;
    const verdict = gate.effect
      ? truthAbout(sim, gate.effect)
      : pick(["approved", "approved", "approved", "answered", "rejected"]);
    sim.send(judge, { type: "answerGate", gate: gate.id, verdict, revision: sim.checkout.revision });
  };
  const effect = (): void => {
    const key = pick(["publish", "tag", "mail"]);
    const [readback, needsApproval] = [pick(["look", undefined]), pick([undefined, "deploy"])];
    const code = sim.send(holder, {
      type: "startEffect",
      goal,
      key,
      command: key,
      commandDigest: key,
      readback,
      needsApproval,
    });
    if (code !== "ok" || !(sim.result as { started: boolean }).started) return;
    demand(!sim.happened.has(key), "2: one run an effect");
    const [attempt, works] = [sim.whole.effects.get(key)?.attempt as number, pick([true, false])];
    if (works) sim.happened.add(key);
    const exitCode = pick([works ? 0 : 1, undefined]);
    finishLater(() => sim.must(holder, { type: "recordReceipt", key, attempt, exitCode }));
  };
  const readBack = (): void => {
    const found = pick([...sim.whole.effects.values()]);
    if (!found) return;
    const happened = pick([sim.happened.has(found.id), undefined]);
    sim.must(
      { ...actor, person: found.readback !== "look" },
      { type: "recordReadback", key: found.id, attempt: found.attempt, command: "look", happened },
    );
  };
  const interrupt = (): unknown =>
    sim.send(
      { ...holder, turn: sim.whole.agents.get(holder.id)?.turn },
      { type: "interrupt", trouble: { cause: "limit" } },
    );
  const close = (): unknown => {
    const failed = pick([undefined, { check, result: ran("failed").result }]);
    const result = {
      revision: sim.checkout.revision,
      passed: failed ? [] : [check.command],
      failed,
      putBack: sim.putBack(goal),
    };
    return sim.send(judge, { type: pick(["recordClosing", "closeGoal"]), goal, result });
  };
  const stray = (): void => {
    if (sim.claim(actor) !== "ok") return;
    sim.edit(pick(["locked/a", "docs/a", "src/a"]));
    pick([
      () => sim.release(actor),
      () => sim.update({ status: "blocked", note: "n" }, actor),
      () => sim.update({ acceptScope: true }, actor),
      () => sim.update({ worker: { died: false, vouches: true }, check: ran("passed") }, actor),
    ])();
  };
  const undo = (): void => {
    const owners = [...sim.whole.goals.values()].flatMap(({ strays = [] }) => strays.map((one) => one.todo));
    if (held && pick([true, false])) sim.undo(holder, held.id, "own");
    else sim.undo(judge, pick([todo, ...owners]), pick(["work", "strays"]), pick([undefined, undefined, true]));
  };
  const rush = (): unknown => AGENTS.map((one) => sim.claim(one));
  const useApproval = (): void => {
    const id = `ship${sim.journal.length}`;
    add({ id, needsApproval: "deploy", pinRevision: true });
    const gate = sim.board().pendingGates.find(({ blocks }) => blocks.includes(id));
    if (gate) sim.answer(gate.id);
    pick([edit, wait])();
    sim.claim(actor, id);
  };
  const wait = (): unknown => {
    const minutes = pick([1, 11, 31, 61, 1500, -1, -45, Infinity, -Infinity]);
    if (Number.isFinite(minutes)) return sim.pass(minutes * MINUTE);
    return sim.withWrongClock(Math.sign(minutes), pick([claim, idleTurns, rush, interrupt]));
  };

  pick([
    ...[claim, claim, update, update, answer, wait].flatMap((move) => [move, move]),
    ...[addWork, poll, effect, edit, idleTurns].flatMap((move) => [move, move]),
    stray,
    stray,
    undo,
    () => sim.changeWorkspace(),
    rush,
    useApproval,
    addMonitor,
    ask,
    readBack,
    interrupt,
    close,
    () => sim.crash(),
    () => sim.inFlight.shift()?.(),
    () => sim.edit(pick(["docs/a", "src/a", "locked/a"])),
    () => sim.gitCommit(),
    () =>
      sim.update(
        {
          todo,
          status: "done",
          note: "n",
          check: ran(pick(["passed", "failed"])),
          claim: { manifestBlob: JSON.stringify(sim.files) },
        },
        actor,
      ),
    () =>
      sim.update(
        { worker: { died: pick([true, false]), vouches: pick([true, false]) }, check: ran(pick(["passed", "failed"])) },
        holder,
      ),
    () => sim.release(pick([holder, owner]), pick([undefined, todo])),
    () => sim.send(holder, { type: "renew" }),
    () => sim.send(actor, { type: "spendSlot", slots: 1, tokens: pick([5, 9]) }),
    () => sim.send(judge, { type: pick(["cancelTodo", "reopenTodo"]), todo }),
    () => sim.send(actor, { type: "editTodo", todo, addAfter: [other] }),
    () => sim.send(actor, { type: "splitTodo", todo, parts: [{ text: "part" }] }),
    () => sim.send(judge, { type: pick(["pauseGoal", "resumeGoal", "resumeGoal"]), goal }),
    () => sim.send(judge, { type: "setQuota", goal, quota: { maxTurns: pick([3, 30, null]) } }),
    () => sim.send(judge, { type: "startGoal", objective: pick(["Mend", "Port"]), check: pick([check, undefined]) }),
  ])();
}

/** A person who is asked whether an effect happened goes and looks. */
export function truthAbout(sim: Simulation, key: string): "approved" | "rejected" {
  return sim.happened.has(key) ? "approved" : "rejected";
}
