// An agent host as a worker: started with the least permission that lets it work, and read as it goes.

import { sortAllowances } from "../hosts/allowances.js";
import type { Launch } from "../hosts/client.js";
import { HOSTS, type HostName, projectSettings } from "../hosts/hosts.js";
import { acceptedCheck } from "../kernel/gate/allowance.js";
import type { Goal } from "../kernel/model.js";
import type { Board } from "../kernel/todo/board.js";
import type { Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { goalOf } from "../operations/views/goal.js";
import { usageError } from "../system/errors.js";
import { projectCommands } from "../system/toolchain.js";
import { remainingUsd } from "./budget.js";
import { converse } from "./converse.js";
import { findProgram } from "./shell-worker.js";
import type { Worker } from "./worker.js";

const HARMLESS = ["test *", "grep *"];
/** How many checks the host is allowed to run, and how long each may be. They have to fit on its command line. */
const CHECKS = { count: 50, chars: 1000 };

export interface HostOptions {
  model?: string;
  allow?: string[];
  args?: string[];
}

export interface HostWorker {
  worker: Worker;
  /** What a check, probe or effect that the agent writes may run. */
  allowed: string[];
  heldToList?: boolean;
}

function checksOf(board: Board, goal: Goal, todoId: string): string[] {
  const todos = board.unfinished.filter((todo) => todo.goal === goal.id);
  const own = todos.filter((todo) => todo.id === todoId);
  const checks = [goal.check, ...[...own, ...todos].map(acceptedCheck)].flatMap((check) => check?.command ?? []);
  // A host would read the star in a whole command as a wildcard.
  const known = new Set([...checks, ...(goal.accepted ?? []).toReversed()]);
  const whole = [...known].filter((command) => !command.includes("*") && command.length <= CHECKS.chars);
  return whole.slice(0, CHECKS.count);
}

/** Throws if the host is not installed. */
export function hostWorker(
  session: Session,
  name: HostName,
  { model, allow = [], args: words = [] }: HostOptions,
): HostWorker {
  const host = HOSTS[name];
  const [program, ...args] = host.program ? [host.program, ...words] : words;
  if (!program) throw usageError(`--host ${name} needs the agent's command after "--".`);
  const path = findProgram(session, program, host.program && host.install);
  const { commands, tools } = sortAllowances(host, allow);
  const allowed = [...new Set([...projectCommands(session.project.workspace), ...HARMLESS, ...commands])];
  const worker: Worker = async (job) => {
    const board = await lookAt(session);
    const goal = goalOf(board, job.goalId);
    const granted = sortAllowances(host, goal.granted?.allow ?? []);
    const launch: Launch = {
      prompt: job.prompt,
      model,
      // The agent may run loopx, but may not name it in a check, where it would run without the limits of the turn.
      commands: [...new Set(["loopx *", ...allowed, ...granted.commands, ...checksOf(board, goal, job.todoId)])],
      tools: [...new Set([...tools, ...granted.tools])],
      workspace: job.cwd,
      stateDir: session.project.stateDir,
      hostSettings: projectSettings(),
      budgetUsd: job.budgetUsd ?? remainingUsd(board, goal),
      args,
      sandboxed: job.sandboxed,
    };
    return converse(host, path, launch, job);
  };
  return { worker, allowed, heldToList: host.heldToList };
}
