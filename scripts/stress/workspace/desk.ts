// A person who adds todos, runs turns, edits files and undoes work. Every line that is written to a file is unique.
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf } from "../../../src/system/errors.js";
import { Dice } from "../dice.js";
import { type Answer, type Commands, FAULTS, type Fault } from "./commands.js";

/** Each line that a worker or the person has written to a file, logged after that write succeeded. */
export const WRITTEN = "written.log";

/**
 * Adds a file, replaces one and deletes one. The last two were there before its turn, so their lines live on only in a
 * checkpoint.
 */
const WORKER = `
log=$1 name=$2
put() { echo "$name in $1" > "$1" && echo "{\\"line\\":\\"$name in $1\\"}" >> "$log"; }
put "$name.txt"; sleep 0.05; put "$3"; rm -f "$4"`;

export class Desk {
  /** What commands have said is recorded: the texts of todos, and the ids of finished turns and of undos. */
  readonly acknowledged = { todos: [] as string[], turns: [] as string[], undos: [] as string[] };
  private readonly dice: Dice;
  private readonly fault: () => Fault;
  private readonly log: string;
  private edits = 0;
  private runs = 0;

  constructor(
    private readonly commands: Commands,
    seed: string,
  ) {
    this.dice = new Dice(`${seed}/desk`);
    this.fault = new Dice(`${seed}/faults`).deck(FAULTS);
    this.log = join(commands.machine.scratch, WRITTEN);
    for (let n = 0; n < 3; n++) this.edit();
  }

  async round(): Promise<void> {
    const { dice, commands, acknowledged, fault } = this;
    await this.addTodo(fault());
    this.edit(dice.pick(this.files()));
    await this.turn(fault());
    // Mostly the latest work, which can be undone; else older work, which later work may be in the way of.
    const { turns, undos } = acknowledged;
    const id = dice.pick([turns.at(-1), turns.at(-1), undos.at(-1), dice.pick(turns)]) ?? turns.at(-1);
    if (id === undefined) return;
    if (dice.fraction() < 0.3) this.edit(dice.pick(this.files()));
    const [{ undo }] = await Promise.all([
      commands.strike(fault(), dice, "undo", id),
      sleep(dice.between(0, 300)).then(() => this.edit()),
    ]);
    if (undo) undos.push(undo.id);
    // After a kill, this edit may come between an undo's commit and its files.
    this.edit(dice.pick(this.files()));
  }

  /** With no fault, a turn has to run and be undone. Gives what stood in the way. */
  async work(): Promise<string[]> {
    await this.addTodo("none");
    const { turns, undos } = this.acknowledged;
    const before = turns.length;
    const ran = await this.turn("none");
    if (turns.length === before) return [`No turn runs: ${JSON.stringify(ran)}`];
    const undone = await this.commands.run("undo", turns.at(-1) as string);
    if (!undone.undo) return [`The last turn cannot be undone: ${JSON.stringify(undone)}`];
    undos.push(undone.undo.id);
    return [];
  }

  private async addTodo(fault: Fault): Promise<void> {
    const text = `Work for run ${this.runs}`;
    if ((await this.commands.strike(fault, this.dice, "todo", "add", text)).ok) this.acknowledged.todos.push(text);
  }

  private async turn(fault: Fault): Promise<Answer> {
    const { dice } = this;
    const files = this.files();
    const replaced = dice.pick(files);
    const deleted = dice.pick(files.filter((file) => file !== replaced)) ?? "none";
    const worker = ["sh", "-c", WORKER, "sh", this.log, `run-${this.runs++}`, replaced, deleted];
    const [answer] = await Promise.all([
      this.commands.strike(fault, dice, "run", "--once", "--done-on-success", "--", ...worker),
      sleep(dice.between(0, 400)).then(() => this.edit()),
    ]);
    // What the person wrote just before a dying worker replaced it would be lost to that worker, not to loopx.
    if (!answer.ok) await sleep(500);
    for (const { turn } of answer.turns ?? [])
      if (turn.status === "written_back") this.acknowledged.turns.push(turn.id);
    return answer;
  }

  private files(): string[] {
    return readdirSync(this.commands.machine.reached).filter((name) => name.endsWith(".txt"));
  }

  /** Adds a line to a file, by default a new one. */
  private edit(file = `person-${this.edits}.txt`): void {
    const line = `edit-${this.edits++} in ${file}`;
    try {
      appendFileSync(join(this.commands.machine.reached, file), `${line}\n`);
      appendFileSync(this.log, `${JSON.stringify({ line })}\n`);
    } catch (error) {
      if (errnoOf(error) !== "ENOSPC") throw error;
    }
  }
}
