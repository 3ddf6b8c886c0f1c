// An entry for the system's scheduler that runs one turn when one is due. Each such start is a tick.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { choiceOf, HOST_NAMES } from "../../../hosts/hosts.js";
import { MINUTE_MS } from "../../../kernel/limits.js";
import { sha256 } from "../../../system/digest.js";
import { LoopxError, usageError } from "../../../system/errors.js";
import { inert, shellWord } from "../../../system/text.js";
import { declaredAgent } from "../../core/declared.js";
import { hostList } from "../../core/host-list.js";
import {
  duration,
  flag,
  type InputOf,
  list,
  object,
  optional,
  type ParsedOf,
  parse,
  text,
  words,
} from "../../core/input.js";
import { type Session, warn } from "../../core/session.js";
import { lookAt, namedGoal } from "../../core/transact.js";
import { cron, type Job, launchd, type ScheduleFile, systemd } from "./formats.js";

const FORMATS = { cron, systemd, launchd };
type Scheduler = keyof typeof FORMATS;

const scheduleInput = () =>
  object({
    scheduler: optional(text()),
    command: optional(words()),
    every: optional(duration()),
    host: optional(hostList()),
    model: optional(text()),
    allow: optional(list(text())),
    timeout: optional(duration()),
    doneOnSuccess: flag(),
    out: optional(text()),
  });
export type ScheduleInput = InputOf<typeof scheduleInput>;

export interface Schedule {
  scheduler: Scheduler;
  name: string;
  argv: string[];
  files: ScheduleFile[];
  /** The folder that the files went to, and the command that then turns the schedule on. */
  out: string | null;
  next: string | null;
}

function runArguments(session: Session, given: ParsedOf<typeof scheduleInput>): string[] {
  const { command = [], host, model, allow = [], timeout, doneOnSuccess } = given;
  if (!host && !command[0])
    throw usageError(`Name the worker: --host ${choiceOf(HOST_NAMES)}, or a command after "--".`);
  if (!host && (model || allow.length > 0)) throw usageError("--model and --allow need --host.");
  const each = (name: string, ...values: (string | undefined)[]): string[] =>
    values.flatMap((value) => (value ? [name, value] : []));
  return [
    ...["run", "--once", "--project", session.project.workspace],
    ...each("--goal-id", session.goalId),
    // All ticks are one agent, so one that overlaps another finds its turn open and waits.
    ...each("--agent-id", declaredAgent(session) ?? "scheduler"),
    ...each("--available-capability", ...(session.actor.capabilities ?? [])),
    ...each("--host", host),
    ...each("--model", model),
    ...each("--allow", ...allow),
    ...each("--timeout", timeout === undefined ? undefined : `${timeout}ms`),
    ...(doneOnSuccess ? ["--done-on-success"] : []),
    ...(command.length > 0 ? ["--", ...command] : []),
  ];
}

function jobFor(session: Session, argv: string[], everyMs: number): Job {
  const { workspace, stateDir } = session.project;
  const folders = [...(session.env.PATH ?? "").split(delimiter), dirname(process.execPath)];
  const path = [...new Set(folders)].filter((folder) => isAbsolute(folder) && existsSync(folder)).join(delimiter);
  const cwd = session.cwd.startsWith(workspace + sep) ? session.cwd : workspace;
  if ([...argv, cwd, path, stateDir].some((word) => word.includes("\n") || inert(word) !== word))
    throw usageError(
      "A scheduler's entry cannot hold a line break or a control character. Put the command in a script.",
    );
  const hash = sha256(JSON.stringify([workspace, session.goalId, declaredAgent(session)]));
  const name = `loopx-${basename(workspace).replace(/\W+/g, "-").slice(0, 40)}-${hash.slice(0, 8)}`;
  return { name, argv, cwd, path, everyMs, log: join(stateDir, "schedule.log") };
}

function activation(scheduler: Scheduler, out: string, written: ScheduleFile[]): string {
  const files = written.map(({ name }) => shellWord(join(out, name))).join(" ");
  return {
    cron: `(crontab -l; cat ${files}) | crontab -`,
    systemd: `systemctl --user link ${files} && systemctl --user enable --now ${written.at(-1)?.name}`,
    launchd: `launchctl bootstrap gui/$(id -u) ${files}`,
  }[scheduler];
}

/** The loopx that a tick starts. */
interface Runner {
  /** The absolute path of its launcher. */
  bin: string;
  /** Throws what `run` would, if the worker is not there. */
  findWorker(session: Session, hosts: string | undefined, command: string[]): void;
}

export async function schedule(session: Session, input: ScheduleInput, { bin, findWorker }: Runner): Promise<Schedule> {
  const given = parse(scheduleInput(), input);
  if (!Object.hasOwn(FORMATS, given.scheduler ?? "")) throw usageError("Name the scheduler: cron, systemd or launchd.");
  const scheduler = given.scheduler as Scheduler;
  const argv = [process.execPath, bin, ...runArguments(session, given)];
  namedGoal(session, (await lookAt(session)).state);
  const job = jobFor(session, argv, given.every ?? 15 * MINUTE_MS);
  const files = FORMATS[scheduler](job);
  try {
    findWorker({ ...session, cwd: job.cwd, env: { PATH: job.path } }, given.host, given.command ?? []);
  } catch (error) {
    if (!(error instanceof LoopxError)) throw error;
    // The entry is still made, since the worker may be installed before it is turned on.
    warn(session, `As things stand, every tick will fail with ${error.code}: ${error.message}`);
  }
  const out = given.out === undefined ? null : resolve(session.cwd, given.out);
  if (out && !session.dryRun) {
    mkdirSync(out, { recursive: true });
    for (const { name, content } of files) writeFileSync(join(out, name), content, { flush: true });
  }
  const next = out && activation(scheduler, out, files);
  return { scheduler, name: job.name, argv, files, out, next };
}
