// A world whose every command is held to the promises, with an outside that effects really change.
import { type Caller, type Command, decide } from "../../src/kernel/decide.js";
import type { Decision } from "../../src/kernel/decision.js";
import { windowUse } from "../../src/kernel/goal/quota.js";
import type { Actor, Checkout } from "../../src/kernel/model.js";
import { Refusal } from "../../src/kernel/refusal.js";
import { apply, emptyState, stateOf, TABLES } from "../../src/kernel/state.js";
import { agent, ann, bob, DAY, expectSame, type Files, owner, START, World } from "../kernel/world.js";
import { promises } from "./promises.js";
import { demand } from "./step.js";

export const AGENTS = [ann, bob, agent("cat")];

export class Simulation extends World {
  /** The keys of the effects that really took place. */
  readonly happened = new Set<string>();
  /** Second halves of commands under way. A crash loses them. */
  inFlight: (() => unknown)[] = [];
  readonly story: string[] = [];
  private readonly checkers = promises();
  /** The workspace in which everyone now gives commands and edits files. */
  workspace = ".";
  private other = { workspace: "../tree", files: {} as Files, committed: {} as Files };

  private elapsed = 0;
  private excursions = 0;

  override pass(ms: number): this {
    this.elapsed += Math.max(0, ms);
    return super.pass(ms);
  }

  /** The clock is years ahead or behind while something is done, and is then put right. */
  withWrongClock(direction: number, act: () => unknown): void {
    const used = (): number[] =>
      [...this.whole.goals.values()].map((goal) => windowUse(this.board().state, goal, this.now).slots);
    const commit = (): unknown => this.must(owner, { type: "addNote", text: `It is ${this.now}` });
    const errorMs = direction * ++this.excursions * 365 * DAY;
    commit();
    const before = used();
    this.pass(errorMs);
    commit();
    act();
    this.pass(-errorMs);
    const after = used();
    demand(
      before.every((slots, n) => slots <= (after[n] ?? 0)),
      "7: a wrong clock erases no spend",
    );
  }

  changeWorkspace(): void {
    const { workspace, files, committed } = this;
    Object.assign(this, this.other);
    this.other = { workspace, files, committed };
    this.story.push(`now in ${this.workspace}`);
  }

  override filesIn(workspace: string): Files {
    return workspace === this.workspace ? this.files : this.other.files;
  }

  override caller(actor: Actor): Caller {
    return super.caller({ ...actor, workspace: this.workspace });
  }

  /** Takes back a todo's strays, in whichever workspace they are, if the kernel lets this actor. */
  undo(actor: Actor, todo: string, kind: "work" | "strays" | "own", cancel?: boolean): void {
    const strays = [...this.whole.goals.values()]
      .flatMap((goal) => goal.strays ?? [])
      .filter((one) => one.todo === todo);
    const putBack = strays.map(({ at, paths }) => ({ todo, at, paths }));
    if (this.send(actor, { type: "recordUndo", todo, kind, cancel, putBack, files: 0, data: {} }) !== "ok") return;
    for (const { workspace, paths, manifestBlob } of strays.toReversed()) {
      const files = { ...this.filesIn(workspace) };
      for (const path of paths) files[path] = JSON.parse(manifestBlob ?? "{}")[path];
      (workspace === this.workspace ? this : this.other).files = JSON.parse(JSON.stringify(files));
    }
  }

  override send(actor: Actor, command: Command): string {
    const [before, said] = [this.whole, this.decision(actor)];
    const minute = (this.now - START) / 60_000;
    this.story.push(`${minute}m ${actor.id} ${JSON.stringify(command)}`);
    const code = super.send(actor, command);
    this.story.push(`  ${code}`);
    const { now, elapsed, whole: after } = this;
    for (const check of this.checkers)
      check({ actor, command, code, said, before, after, now, elapsed, checkout: this.checkout });
    return code;
  }

  get checkout(): Checkout {
    return this.caller(owner).checkout as Checkout;
  }

  /** What has to hold of the advice that a reader gets, whether or not anything was written. */
  checkAdvice(): void {
    const pending = new Set(this.board().pendingGates.map(({ id }) => id));
    for (const gate of this.whole.gates.values())
      demand(gate.status !== "pending" || pending.has(gate.id), "5: time never unblocks anything");
    for (const actor of AGENTS) {
      const said = this.decision(actor);
      const { result } = decide(this.load({ agents: [actor.id] }), { type: "claim" }, this.caller(actor), this.now);
      const invited =
        said.decision === "continue" || (said.decision === "repair" && said.reason !== "reconcile_effect");
      demand(invited !== result instanceof Refusal, `liveness: claim agrees with ${phrase(said)}`);
      if (said.todo && !(result instanceof Refusal))
        demand(result.todo === said.todo.id, "liveness: claim takes the todo that was offered");
    }
  }

  /** Every process dies, and the next one starts from what was written. */
  crash(): void {
    this.inFlight = [];
    const snapshot = JSON.stringify(Object.fromEntries(TABLES.map((table) => [table, [...this.live[table].values()]])));
    this.live = stateOf(JSON.parse(snapshot));
    expectSame(
      apply(emptyState(), JSON.parse(JSON.stringify(this.journal))),
      this.whole,
      "6: the journal holds everything",
    );
  }
}

export function phrase({ decision, reason, message }: Decision): string {
  return `${decision}/${reason}: ${message}`;
}
