// Whether an effect's attempt may still act. Its processes are noted in a file as they start, since the clock proves
// nothing about them. Where the note proves nothing either, the attempt is "unseen".
import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isOverdue } from "../../kernel/effect.js";
import type { Effect, Lingering } from "../../kernel/model.js";
import type { State } from "../../kernel/state.js";
import { groupHasEnded, hasEnded, isFromEarlierBoot, pidSpace, startOf } from "../../system/liveness.js";
import { platform } from "../../system/platform/platform.js";
import { endProcessTree, leftRunning } from "../../system/process-tree.js";
import type { Session } from "../core/session.js";

/** Finds what a command started, also outside its process group. */
export const ATTEMPT_VARIABLE = "LOOPX_EFFECT_ATTEMPT";

/** Each line of the file adds to the note, so a kill cannot take back what was noted before. */
interface Note {
  machine?: string;
  space?: string;
  /** The loopx that starts the command, for as long as it may yet do so. */
  runner?: Started | null;
  /** The leader of the command's group, or "unknown" while it is being started. */
  command?: Started | "unknown" | null;
  /** It exited by itself, so a daemon that it left, such as a build server, is not part of it. */
  exited?: boolean;
}

interface Started {
  pid: number;
  at?: string;
}

const started = (pid: number): Started => ({ pid, at: startOf(pid) });
/** Its id has been given out again, which happens only once its whole group has ended. */
const isReplaced = ({ pid, at }: Started): boolean => at !== undefined && (startOf(pid) ?? at) !== at;
const fileOf = ({ project }: Session, id: string): string => join(project.stateDir, "attempts", id);
const leftBy = (id: string, group: number): number[] => leftRunning(group, [`${ATTEMPT_VARIABLE}=${id}`]);

function readNote(session: Session, id: string): Note {
  try {
    const lines = readFileSync(fileOf(session, id), "utf8").split("\n").slice(0, -1);
    return Object.assign({}, ...lines.map((line) => JSON.parse(line)));
  } catch {
    return {};
  }
}

/** The processes through which an attempt may still act. It has ended if there are none. */
export function processesOf(session: Session, { attemptId: id }: Pick<Effect, "attemptId">): number[] | "unseen" {
  if (id === undefined) return "unseen";
  const { machine, space, runner } = readNote(session, id);
  const here = pidSpace();
  if (space === undefined || here === undefined) return "unseen";
  if (space !== here) return machine === session.actor.machine && isFromEarlierBoot(space) ? [] : "unseen";
  if (runner && !hasEnded(runner.pid) && !isReplaced(runner)) return [runner.pid];
  // Read again, since it may have started the command just before it ended.
  const { command, exited } = readNote(session, id);
  if (!command) return [];
  if (command === "unknown") return "unseen";
  if (isReplaced(command)) return [];
  // Without process groups, what the command started cannot be found once it has ended.
  if (!platform().hasProcessGroups) return hasEnded(command.pid) ? "unseen" : [command.pid];
  const hasGroup = !groupHasEnded(command.pid);
  const left = hasGroup || !exited ? leftBy(id, command.pid) : [];
  return hasGroup && left.length === 0 ? [command.pid] : left;
}

/** What the kernel has to know before it gives up waiting for a receipt. */
export function lingeringIn(session: Session, state: State, now: number): Lingering {
  const lingering = new Map<string, "alive" | "unseen" | "ended">();
  for (const effect of state.effects.values()) {
    if (!isOverdue(effect, now)) continue;
    const processes = processesOf(session, effect);
    lingering.set(effect.id, processes === "unseen" ? processes : processes.length > 0 ? "alive" : "ended");
  }
  return lingering;
}

/** This process's note of one attempt. It is opened before the intent is recorded, so no running effect lacks one. */
export class Attempt {
  private group: number | undefined;

  constructor(
    private readonly session: Session,
    readonly id: string,
  ) {}

  private note(more: Note): void {
    appendFileSync(fileOf(this.session, this.id), `${JSON.stringify(more)}\n`);
  }

  /** Once the command runs, a full disk must not cost its receipt. What is noted already errs on the safe side. */
  private noteIfPossible(more: Note): void {
    try {
      this.note(more);
    } catch {}
  }

  open(): void {
    mkdirSync(dirname(fileOf(this.session, this.id)), { recursive: true });
    this.note({ machine: this.session.actor.machine, space: pidSpace(), runner: started(process.pid) });
  }

  readonly onStart = (pid: number): void => {
    this.group = pid;
    this.noteIfPossible({ command: started(pid), runner: null });
  };

  /** Runs the command, which has to call `onStart`. One that is cut off takes all that it started with it. */
  async run<R extends { exitCode?: number }>(command: () => Promise<R>): Promise<R & { lingers: boolean }> {
    let ran: R;
    try {
      this.note({ command: "unknown" });
      ran = await command();
    } finally {
      if (this.group === undefined) this.noteIfPossible({ command: null, runner: null });
    }
    if (this.group === undefined || ran.exitCode === 0) return { ...ran, lingers: false };
    if (ran.exitCode !== undefined) this.noteIfPossible({ exited: true });
    else {
      const left = leftBy(this.id, this.group);
      if (left.length > 0) await endProcessTree(this.group, left);
    }
    const processes = processesOf(this.session, { attemptId: this.id });
    return { ...ran, lingers: processes !== "unseen" && processes.some((pid) => pid !== process.pid) };
  }

  /** For an attempt that never began, or whose end is recorded. */
  forget(): void {
    rmSync(fileOf(this.session, this.id), { force: true });
  }

  /** For an attempt that this process will not start, although its intent may have been recorded. */
  giveUp(): void {
    this.noteIfPossible({ runner: null });
  }
}
