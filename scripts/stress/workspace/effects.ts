// Callers who ask for the same effects again and again, as scripts that retry do.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Dice } from "../dice.js";
import { type Commands, FAULTS, type Fault } from "./commands.js";

/** The outside world: each run of an effect adds its key to this file, and nothing else writes to it. */
export const WORLD = "effects.log";

/** It takes no notice of SIGTERM, so a slow one acts after its timeout. */
const EFFECT = 'trap "" TERM; sleep "$1"; echo "$2" >> "$3"; sleep 0.05';
const SECONDS = ["0", "0.2", "1.3"];
const LAST_TRIES = 8;
const LONGEST_EFFECT_MS = 3000;

export class Effects {
  /** The keys for which a command has said that the effect is applied. */
  readonly applied = new Set<string>();
  /** How often loopx could not tell whether an attempt was alive, and asked. */
  questions = 0;
  private readonly lines = new Map<string, string[]>();
  private readonly callers: { dice: Dice; fault: () => Fault }[];

  constructor(
    private readonly commands: Commands,
    seed: string,
    count: number,
  ) {
    const world = join(commands.machine.scratch, WORLD);
    const seconds = new Dice(`${seed}/effects`).deck(SECONDS);
    this.callers = ["a", "b"]
      .map((name) => new Dice(`${seed}/caller-${name}`))
      .map((dice) => ({ dice, fault: dice.deck(FAULTS) }));
    appendFileSync(world, "");
    for (let n = 0; n < count; n++) {
      const key = `effect-${n}`;
      const flags = ["--key", key, "--timeout", "1s", "--readback", `grep -qx ${key} '${world}'`];
      this.lines.set(key, ["effect", "run", ...flags, "--", "sh", "-c", EFFECT, "sh", seconds(), key, world]);
    }
  }

  /** Two callers race for each key, and each asks again at once if it is not told that the effect is applied. */
  async race(n: number): Promise<void> {
    const key = `effect-${n}`;
    const line = this.lines.get(key) as string[];
    await Promise.all(
      this.callers.map(async ({ dice, fault }) => {
        for (let tries = 0; tries < 2 && !this.applied.has(key); tries++)
          if ((await this.commands.strike(fault(), dice, ...line)).ok) this.applied.add(key);
      }),
    );
  }

  /** Asks for each effect that is left, with time enough and no fault. Gives the keys that stay unapplied even so. */
  async finish(): Promise<string[]> {
    const left = (): string[] => [...this.lines.keys()].filter((key) => !this.applied.has(key));
    for (let tries = 0; tries < LAST_TRIES && left().length > 0; tries++) {
      if (tries > 0) await sleep(500);
      await this.answerQuestions();
      for (const key of left()) {
        const patient = (this.lines.get(key) as string[]).map((word) => (word === "1s" ? "1m" : word));
        if ((await this.commands.run(...patient)).ok) this.applied.add(key);
      }
    }
    return left();
  }

  /**
   * A caller that is killed just as it starts an effect has not noted the process, so loopx asks. The person lets any
   * such process end, and then answers from the world.
   */
  private async answerQuestions(): Promise<void> {
    const { gates = [] } = await this.commands.run("gate", "list");
    for (const { id, question } of gates) {
      const key = /^Did the effect "(.+?)" happen/.exec(question)?.[1];
      if (key === undefined) continue;
      await sleep(LONGEST_EFFECT_MS);
      const happened = readFileSync(join(this.commands.machine.scratch, WORLD), "utf8").split("\n").includes(key);
      await this.commands.run("gate", happened ? "approve" : "reject", id);
      this.questions++;
    }
  }
}
