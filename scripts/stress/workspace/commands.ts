// Runs the binary, and strikes it with a fault somewhere in its course.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Dice } from "../dice.js";
import type { Machine } from "../machine.js";

const BIN = fileURLToPath(new URL("../../../bin/loopx.cjs", import.meta.url));
const HANG_MS = 120_000;
/** From within a lease to past the age at which checkpoints are pruned. */
const JUMPS_MS = [90_000, 2 * 3_600_000, 40 * 86_400_000];

export const FAULTS = ["none", "kill", "pause", "forward", "back", "full"] as const;
export type Fault = (typeof FAULTS)[number];

/** The fields of `--json` that the stress reads. A killed command has only `ok`. */
export interface Answer {
  ok: boolean;
  error?: { code: string; message: string };
  turns?: { turn: { id: string; status: string } }[];
  undo?: { id: string };
  gates?: { id: string; question: string }[];
}

export class Commands {
  readonly tally = { commands: 0, kills: 0, pauses: 0, refused: 0 };
  /** Commands that hung, gave no answer, or failed in a way that no fault explains. */
  readonly crashes: string[] = [];
  /** How long each kind of command took when it last succeeded unharmed. */
  private readonly tookMs = new Map<string, number>();

  constructor(readonly machine: Machine) {}

  /** Runs a command unharmed. */
  run(...words: string[]): Promise<Answer> {
    return this.start(words, async () => {});
  }

  /** A full disk lasts until the command ends, and a jump until the next one. */
  strike(fault: Fault, dice: Dice, ...words: string[]): Promise<Answer> {
    const { machine, tally } = this;
    // The first part of a command's time is Node's own start, where a fault tests nothing.
    const afterMs = (0.35 + 0.65 * dice.fraction()) * (this.tookMs.get(words[0] as string) ?? 300);
    const [pauseMs, jumpMs, spareBlocks] = [dice.between(300, 1500), dice.pick(JUMPS_MS), dice.between(0, 12)];
    return this.start(words, async (signal, ended) => {
      if (fault === "none") return;
      await Promise.race([sleep(fault === "full" && spareBlocks % 2 === 0 ? 0 : afterMs), ended]);
      if (fault === "kill" && signal("SIGKILL")) tally.kills++;
      if (fault === "pause" && signal("SIGSTOP")) {
        tally.pauses++;
        await sleep(pauseMs);
        signal("SIGCONT");
      }
      if (fault === "forward") machine.setClock(jumpMs);
      if (fault === "back") machine.setClock(-jumpMs);
      if (fault === "full") {
        machine.fill(spareBlocks);
        await ended;
        machine.makeRoom();
      }
    });
  }

  private async start(
    words: string[],
    harm: (signal: (name: NodeJS.Signals) => boolean, ended: Promise<unknown>) => Promise<void>,
  ): Promise<Answer> {
    const { machine } = this;
    const [wasFull, fills, startedMs] = [machine.isFull, machine.tally.fills, performance.now()];
    const child = spawn(...machine.command(process.execPath, BIN, "--json", ...words), {
      env: machine.env,
      stdio: ["ignore", "pipe", "pipe"],
      timeout: HANG_MS,
      killSignal: "SIGABRT",
    });
    this.tally.commands++;
    const ended = once(child, "exit");
    const harmed = harm((name) => child.kill(name), ended);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), ended, harmed]);
    const said = `loopx ${words.join(" ")}: ${child.signalCode ?? child.exitCode}\n${stdout}${stderr}`;
    appendFileSync(join(machine.scratch, "commands.log"), `${said}\n`);
    if (!stdout.endsWith("}\n")) {
      if (child.signalCode !== "SIGKILL") this.crashes.push(said);
      return { ok: false };
    }
    const answer: Answer = JSON.parse(stdout);
    const code = answer.error?.code;
    const metFullDisk = wasFull || machine.tally.fills > fills;
    if (code === "io_error" && metFullDisk) this.tally.refused++;
    else if (code === "io_error" || code === "internal_error" || code === "damaged_state") this.crashes.push(said);
    if (answer.ok && !child.killed) this.tookMs.set(words[0] as string, performance.now() - startedMs);
    return answer;
  }
}
