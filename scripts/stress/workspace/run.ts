// The binary's half of a stress run: turns, undos and effects in one git repository, and the verdict.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Commit } from "../../../src/store/store.js";
import { Machine } from "../machine.js";
import type { Size } from "../plan.js";
import { commitsIn } from "../run.js";
import { Commands } from "./commands.js";
import { Desk } from "./desk.js";
import { Effects } from "./effects.js";
import { type Claims, judgeWorkspace, type WorkspaceVerdict } from "./judge.js";

export interface WorkspaceRun extends WorkspaceVerdict {
  machine: Machine;
  commands: Commands;
  claims: Claims;
  commits: Commit[];
  /** Work that cannot go on, although the faults have ended and the clock is right. */
  stuck: string[];
  questions: number;
}

/** Killed turns count as stalls, which would soon park the work behind questions. */
const PATIENT = ["--slots", "none", "--stall-limit", "1000", "--todo-turns", "1000"];

const PAST_A_LEASE_MS = 600_000;

async function storm(
  commands: Commands,
  { rounds, seed }: Size,
  onProgress: (rounds: number) => void,
): Promise<Pick<WorkspaceRun, "claims" | "stuck" | "questions">> {
  const { machine } = commands;
  execFileSync(...machine.command("git", "init", "--quiet"), { env: machine.env });
  const desk = new Desk(commands, seed);
  const effects = new Effects(commands, seed, rounds);
  const started = await commands.run("start-goal", "Outlast the faults", ...PATIENT);
  if (!started.ok) throw new Error(`The goal did not start: ${started.error?.message ?? commands.crashes}`);
  // The first turn is unharmed. It shows how long commands take, which is what the faults are timed by.
  const stuck = await desk.work();
  for (let round = 0; round < rounds; round++) {
    await Promise.all([desk.round(), effects.race(round)]);
    onProgress(round + 1);
  }
  machine.setClock(0);
  await commands.run("status");
  stuck.push(...(await effects.finish()));
  // A runner that could not note its processes leaves its turn to the lease, so time passes before the last turn.
  machine.setClock(PAST_A_LEASE_MS);
  stuck.push(...(await desk.work()));
  return { claims: { ...desk.acknowledged, effects: [...effects.applied] }, stuck, questions: effects.questions };
}

export async function stressWorkspace(
  scratch: string,
  size: Size,
  onProgress = (_rounds: number): void => {},
): Promise<WorkspaceRun> {
  const machine = await Machine.start(scratch);
  const commands = new Commands(machine);
  const { claims, ...ending } = await storm(commands, size, onProgress).finally(() => machine.stop());
  const commits = await commitsIn(join(machine.project, ".loopx"));
  return { ...judgeWorkspace(scratch, commits, claims), machine, commands, claims, commits, ...ending };
}
