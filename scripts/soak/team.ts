// Four agents and their owner. Every day has the same script, so that days can be compared.
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../src/index.js";
import { DAY_MS } from "../../src/kernel/limits.js";
import { DAILY_SLOTS, GOAL, isRefused, until, type World } from "./world.js";

export const ROUNDS = 108;
const ROUND_MS = DAY_MS / ROUNDS;
const BACKLOG = 12;
const USAGE = { tokens: 1200, costUsd: 0.02 };

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** A todo's id starts with its kind, which tells an agent how to treat it. */
function kindOf(n: number): string {
  if (n % 97 === 30) return "stuck";
  return { 5: "checked", 15: "gated", 25: "effect" }[n % 32] ?? "plain";
}

export class Team {
  /** Processor time of each whole turn on a plain todo, from `shouldRun` to `spendSlot`, by day. */
  readonly costs: number[][] = [];
  private readonly agents: Project[] = [];
  private readonly begun = new Set<string>();
  private added = 0;
  private edits = 0;

  constructor(readonly world: World) {}

  async setUp(): Promise<void> {
    const { owner } = this.world;
    await owner.startGoal({ goalText: "Keep the service healthy", goalId: GOAL, slots: DAILY_SLOTS });
    this.agents.push(...[0, 1, 2, 3].map((n) => this.world.open(`agent-${n}`)));
    writeFileSync(this.world.path("upstream"), "0");
    await owner.addMonitor({ text: "Watch upstream", command: "cat ../upstream", every: "1h" });
  }

  async round(day: number, round: number): Promise<void> {
    const { world, agents } = this;
    world.advance(Math.round(ROUND_MS));
    await this.ownerLooksIn(day, round);
    if (round % 18 === 3) await this.turnAlone(agents[0] as Project, `apart-${day}-${round}`);
    // Three agents hold their turns while the fourth takes one through the runner.
    const open = [];
    for (const [seat, agent] of agents.slice(0, 3).entries()) {
      const start = cpuMs();
      if (!(await this.mayRun(agent))) continue;
      const { todo, turn } = await agent.claimTodo({ ttl: "10m" });
      world.told.claimed.push(turn.id);
      open.push({ seat, agent, todo: todo.id, claimMs: cpuMs() - start });
    }
    await this.runnerTurn(agents[3] as Project, round);
    for (const { seat, agent, todo, claimMs } of open) {
      if (round % 18 === 7 && seat === day % 3) {
        await this.crash(seat);
        continue;
      }
      const start = cpuMs();
      await this.work(agent, todo);
      await agent.spendSlot(USAGE);
      this.costs[day] ??= [];
      if (todo.startsWith("plain")) this.costs[day].push(claimMs + cpuMs() - start);
      if (round % 10 === 0) await agent.spendSlot(USAGE);
    }
    if (round === 40) await this.killEffect(`killed-${day}`);
    if (round === 44) await this.effect(agents[0] as Project, `killed-${day}`);
  }

  private async ownerLooksIn(day: number, round: number): Promise<void> {
    const { world } = this;
    const { owner } = world;
    if (round === 20) writeFileSync(world.path("upstream"), String(day + 1));
    for (let open = (await owner.listTodos()).todos.length; open < BACKLOG; open++) {
      const kind = kindOf(++this.added);
      const id = `${kind}-${this.added}`;
      const checks: Record<string, string> = {
        checked: `grep -q '^${id} ' work.txt && echo ${id} >> ../proved`,
        stuck: "echo 'Error: the service refuses'; exit 1",
      };
      const needsApproval = kind === "gated" ? "deploy" : undefined;
      await owner.addTodo({ id, text: `Mend part ${this.added} of the service`, check: checks[kind], needsApproval });
    }
    if (round % 9 !== 0) return;
    for (const { id: gateId, blocks } of (await owner.listGates()).gates) {
      if (!(await isRefused((this.agents[0] as Project).approveGate({ gateId })))) world.allowed.approval.push(gateId);
      if (blocks.some((id) => id.startsWith("stuck"))) await owner.rejectGate({ gateId });
      else await owner.approveGate({ gateId });
    }
  }

  private async mayRun(agent: Project): Promise<boolean> {
    const { should_run, reason } = await agent.shouldRun();
    if (should_run) return true;
    this.world.count(`claims tried under ${reason}`);
    if (!(await isRefused(agent.claimTodo()))) this.world.allowed.claim.push(reason);
    return false;
  }

  /** Unscoped turns that overlap in one workspace share their changes, so a todo that is to be undone runs alone. */
  private async turnAlone(agent: Project, id: string): Promise<void> {
    const { world } = this;
    if (!(await this.mayRun(agent))) return;
    await world.owner.addTodo({ id, text: `Write ${id}` });
    world.told.claimed.push((await agent.claimTodo({ todoId: id })).turn.id);
    this.begun.add(id);
    await this.work(agent, id);
    await agent.spendSlot(USAGE);
  }

  private async runnerTurn(agent: Project, round: number): Promise<void> {
    const { world } = this;
    let fault: unknown;
    await agent.run({
      once: true,
      worker: async ({ todoId, turnId }) => {
        world.told.claimed.push(turnId);
        if (round % 36 === 12) {
          world.count("rate limits");
          return { outcome: "rate_limited", resetAt: world.now + 1.5 * ROUND_MS };
        }
        if (round % 36 === 30) {
          world.count("workers that died");
          return { outcome: "failed" };
        }
        // The runner would take an error for one more dead worker.
        await this.work(agent, todoId).catch((error: unknown) => {
          fault = error;
        });
        return { outcome: "succeeded", ...USAGE };
      },
    });
    if (fault) throw fault;
  }

  /** Most todos take two turns. A stuck one is never done, however much is edited. */
  private async work(agent: Project, todo: string): Promise<void> {
    const { world } = this;
    // Work on the shared file is soon overwritten. A todo with a file of its own can still be undone days later.
    const file = todo.startsWith("apart") ? todo : "work.txt";
    const edit = (label: string): string => {
      const text = `${label} ${++this.edits}\n`;
      writeFileSync(join(world.root, file), text);
      return text;
    };
    const finishes = !todo.startsWith("stuck") && this.begun.delete(todo);
    if (!finishes) this.begun.add(todo);
    if (finishes && todo.startsWith("checked")) {
      edit("unfinished");
      world.count("false claims of done");
      if (!(await isRefused(agent.completeTodo()))) world.allowed.done.push(todo);
    }
    if (todo.startsWith("effect")) await this.effect(agent, todo);
    const text = edit(finishes ? todo : "draft");
    const { turn } = await agent.updateTodo({ status: finishes ? "done" : "open", note: "Moved one part along" });
    world.told.writtenBack.push(turn.id);
    world.told.edits.push({ turn: turn.id, todo, file, text });
  }

  private async effect(agent: Project, key: string): Promise<void> {
    await agent.runEffect({ key, command: ["sh", "-c", effectScript(key)], readback: readback(key) });
    this.world.told.applied.push(key);
  }

  /** The agent loses its memory in mid-turn and leaves half a line in the journal. */
  private async crash(seat: number): Promise<void> {
    await this.agents[seat]?.close();
    this.agents[seat] = this.world.open(`agent-${seat}`);
    appendFileSync(join(this.world.root, ".loopx", "journal.jsonl"), '\n{"sum":"12');
    this.world.count("turns abandoned, with a torn line");
  }

  /** Kills a real process between an effect and its receipt. */
  private async killEffect(key: string): Promise<void> {
    const { world } = this;
    const flags = ["--goal-id", GOAL, "--key", key, "--readback", readback(key)];
    const child = world.start(["effect", "run", ...flags, "--", "sh", "-c", effectScript(key)]);
    await until("the effect ran", () => world.lines("effects").includes(key));
    child.kill("SIGKILL");
    await once(child, "exit");
    world.count("kill -9 during an effect");
  }
}

function effectScript(key: string): string {
  return `echo ${key} >> ../effects${key.startsWith("killed") ? "; sleep 3" : ""}`;
}

function readback(key: string): string {
  return `grep -qx ${key} ../effects`;
}
