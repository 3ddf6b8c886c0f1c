// Liveness. From wherever a history stopped, a willing worker and a person who answers do what
// the decision tells them, and every goal has to close, with no force and no abandoning.
import type { Decision } from "../../src/kernel/decision.js";
import type { Actor, Goal } from "../../src/kernel/model.js";
import { agent, check, owner, ran } from "../kernel/world.js";
import { truthAbout } from "./moves.js";
import { phrase, type Simulation } from "./simulation.js";
import { demand } from "./step.js";

const MAX_ROUNDS = 400;

function work(sim: Simulation, worker: Actor): void {
  sim.hold(worker);
  const { todo } = sim.result as { todo: string };
  const code = sim.update(
    { status: "done", evidenceFiles: [{ path: "log", size: 1, sha256: worker.id }], check: ran("passed") },
    worker,
  );
  if (code === "out_of_scope") sim.update({ status: "blocked", note: "Keep these?" }, worker);
  else demand(code === "ok", `liveness: ${todo} was claimed, but finishing it gave ${code}`);
}

function answer(sim: Simulation, { reason, message, gate, goal }: Decision): void {
  const [{ id }, { revision }] = [goal as Goal, sim.checkout];
  if (reason === "cap_reached") sim.must(owner, { type: "setQuota", goal: id, quota: { maxTurns: null } });
  else if (reason === "confirm_closure")
    sim.must(owner, {
      type: "closeGoal",
      goal: id,
      result: { revision, passed: [check.command], putBack: sim.putBack(id) },
    });
  else if (reason === "gate_pending" && gate) {
    sim.must(owner, {
      type: "answerGate",
      gate: gate.id,
      verdict: gate.effect ? truthAbout(sim, gate.effect) : "approved",
      revision,
    });
  } else {
    const orphan = sim.board().unfinished.find((todo) => message.includes(`todo edit ${todo.id} --remove-after`));
    demand(orphan, `liveness: ${reason} gives a person something to do`);
    sim.must(owner, { type: "cancelTodo", todo: orphan.id });
  }
}

function poll(sim: Simulation, worker: Actor): void {
  sim.must(worker, { type: "takeProbes" });
  for (const todo of (sim.result as { todos: string[] }).todos)
    sim.must(worker, { type: "recordProbe", todo, result: { outcome: "finished", digest: "ok", output: "ok" } });
}

export function finishEveryGoal(sim: Simulation): void {
  sim.crash();
  if (sim.workspace !== ".") sim.changeWorkspace();
  sim.gitCommit();
  // These have no end by design, so a person stops them.
  for (const todo of sim.board().unfinished)
    if (todo.monitor ? !todo.monitor.until : todo.everyMs) sim.must(owner, { type: "cancelTodo", todo: todo.id });
  for (let round = 0; round < MAX_ROUNDS; round++) {
    // A new name each time may review anything.
    const worker = agent(`w${sim.whole.turns.size}`);
    for (const { id, status } of sim.whole.goals.values())
      if (status === "paused") sim.must(owner, { type: "resumeGoal", goal: id });
    poll(sim, worker);
    for (const { id, closing } of sim.whole.goals.values())
      if (closing?.status === "running" && closing.until > sim.now)
        sim.must(worker, {
          type: "recordClosing",
          goal: id,
          result: { revision: sim.checkout.revision, passed: [check.command] },
        });
    const said = sim.decision(worker);
    if (said.reason === "goal_closed") {
      demand(
        [...sim.whole.goals.values()].every(({ status }) => status === "closed"),
        "liveness: no goal is left behind",
      );
      return;
    }
    if (said.reason === "reconcile_effect") {
      for (const { id: key, attempt } of [...sim.whole.effects.values()].filter((effect) => effect.readback))
        sim.must(worker, { type: "recordReadback", key, attempt, command: "look", happened: sim.happened.has(key) });
    } else if (said.decision === "continue" || said.decision === "repair") work(sim, worker);
    else if (said.decision !== "wait") answer(sim, said);
    else {
      demand(said.changesAt !== undefined, `liveness: nothing will end ${phrase(said)}`);
      sim.pass(said.changesAt - sim.now);
    }
  }
  demand(false, `liveness: every goal ends, but it is still ${phrase(sim.decision())}`);
}
