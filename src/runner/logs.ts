// What a worker printed, a file for each turn: masked, capped in size and pruned with age.
import {
  appendFileSync,
  existsSync,
  fstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS } from "../kernel/limits.js";
import type { Usage } from "../kernel/model.js";
import { daysOfUseAgo } from "../kernel/time/clock.js";
import { brief } from "../kernel/words.js";
import { flag, type InputOf, id, object, optional, parse } from "../operations/core/input.js";
import { type Session, storeOf } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { checkLogOf } from "../operations/proof/check-log.js";
import type { RunRecord } from "../operations/status/runs.js";
import { isAlive, runLogOf, runRecords } from "../operations/status/runs.js";
import { processesFile, strandedTurns } from "../operations/turns/stranded.js";
import { readAt } from "../store/file/lines.js";
import { withFile } from "../system/durable.js";
import { EXIT, LoopxError, unlessMissing } from "../system/errors.js";
import { makeSubfolder } from "../system/project.js";
import { replaceFile } from "../system/replace-file.js";
import { mask } from "../system/secrets.js";
import { plain, tail } from "../system/text.js";
import { resultOf, type Worker } from "./worker.js";

const KEPT = { headChars: 768 * 1024, tailChars: 256 * 1024, days: 14 };
const FLUSH_MS = 200;
const LATEST = { actions: 4, chars: 200, keptChars: 16 * 1024 };

const folderOf = (session: Session): string => join(session.project.stateDir, "logs");

/** A log is called TURN.live while it is written, and TURN.log afterwards. TURN.progress stands beside the first. */
function pathOf(session: Session, turn: string, kind: "live" | "log" | "progress"): string {
  return join(folderOf(session), `${encodeURIComponent(turn)}.${kind}`);
}

/** The logs are ordered from the latest to the oldest. */
function listLogs(session: Session): { path: string; turn: string; at: number }[] {
  const logs = (unlessMissing(() => readdirSync(folderOf(session))) ?? []).flatMap((name) => {
    const path = join(folderOf(session), name);
    const turn = /^(.+)\.(live|log)$/.exec(name)?.[1];
    const at = unlessMissing(() => statSync(path).mtimeMs);
    return turn && at !== undefined ? { path, turn, at } : [];
  });
  return logs.sort((a, b) => b.at - a.at);
}

/** What a running worker did last, masked as its log is, and what it has spent so far. */
export interface Progress extends Usage {
  actions: string[];
}

export function progressOf(session: Session, turn: string): Progress {
  const noted = unlessMissing(() => readFileSync(pathOf(session, turn, "progress"), "utf8"));
  return noted ? JSON.parse(noted) : { actions: [] };
}

interface OpenLog {
  write(text: string): void;
  spent(totals: Usage): void;
  close(): Promise<void>;
}

function openLog(session: Session, turn: string): OpenLog {
  const path = pathOf(session, turn, "live");
  let [room, skipped, pending, end] = [KEPT.headChars, 0, "", ""];
  const progressPath = pathOf(session, turn, "progress");
  // The latest output is kept apart, since a log that is full stands still until the turn ends.
  let latest = "";
  let usage: Usage = {};
  let hasNews = false;
  let queue = Promise.resolve();
  let broken = false;
  // If the log cannot be written, as on a full disk, the turn goes on without it.
  const step = (action: () => void | Promise<void>): void => {
    queue = queue
      .then(() => (broken ? undefined : action()))
      .catch((error: Error) => {
        broken = true;
        if (existsSync(session.project.root))
          session.log(`warning: the log of ${turn} is incomplete: ${error.message}\n`);
      });
  };
  const flush = (): void => {
    const text = pending;
    pending = "";
    if (text) step(async () => appendFileSync(path, await mask(plain(text), session.env)));
  };
  const noteProgress = async (): Promise<void> => {
    const lines = (await mask(plain(latest), session.env)).split("\n").filter((line) => line.trim());
    const actions = lines.slice(-LATEST.actions).map((line) => brief(line, LATEST.chars));
    await replaceFile(progressPath, JSON.stringify({ ...usage, actions } satisfies Progress), {
      mode: 0o600,
      fsync: false,
    });
  };
  step(() => {
    makeSubfolder(folderOf(session));
    writeFileSync(path, "", { mode: 0o600 });
  });
  const timer = setInterval(() => {
    flush();
    if (hasNews) step(noteProgress);
    hasNews = false;
  }, FLUSH_MS);
  return {
    write(text) {
      // Cut between lines, because masking would not recognize half of a secret.
      const fits = text.length <= room ? text.length : text.slice(0, room).lastIndexOf("\n") + 1;
      pending += text.slice(0, fits);
      room = fits < text.length ? 0 : room - fits;
      skipped += text.length - fits;
      end += text.slice(fits);
      if (end.length > 2 * KEPT.tailChars) end = tail(end, KEPT.tailChars);
      latest = tail(latest + text, LATEST.keptChars);
      hasNews = true;
    },
    spent({ tokens, costUsd }) {
      usage = { tokens, costUsd };
      hasNews = true;
    },
    close() {
      clearInterval(timer);
      end = tail(end, KEPT.tailChars);
      pending += `${skipped > end.length ? `[${skipped - end.length} characters left out]\n` : ""}${end}`;
      flush();
      step(() => renameSync(path, pathOf(session, turn, "log")));
      step(() => rmSync(progressPath, { force: true }));
      return queue;
    },
  };
}

/** The same worker, with its output kept. */
export function logged(session: Session, worker: Worker): Worker {
  let prunedAt = 0;
  return async (job) => {
    if (Math.abs(Date.now() - prunedAt) > DAY_MS) {
      prunedAt = Date.now();
      const { state, now } = await (await storeOf(session)).read();
      const oldest = daysOfUseAgo(state, now, KEPT.days);
      for (const { path, turn, at } of listLogs(session)) {
        if (at < oldest)
          for (const file of [
            path,
            pathOf(session, turn, "progress"),
            processesFile(session, turn),
            checkLogOf(session, turn),
          ])
            rmSync(file, { force: true });
      }
    }
    const file = openLog(session, job.turnId);
    const log = (text: string): void => {
      file.write(text);
      job.log(text);
    };
    const spent = (totals: Usage): void => {
      file.spent(totals);
      job.spent?.(totals);
    };
    const result = await resultOf(worker, { ...job, log, spent });
    await file.close();
    return result;
  };
}

const logsInput = () => object({ turnId: optional(id()), follow: flag(), check: flag() });

export interface TurnLog {
  turn: string;
  output: string;
}

async function isRunning(session: Session, turnId: string): Promise<boolean> {
  const board = await lookAt(session);
  const turn = board.state.turns.get(turnId);
  if (strandedTurns(session, board).some((stranded) => stranded.turn === turn)) return false;
  // A runner that was killed leaves its log live, but stops renewing the lease.
  return turn !== undefined && turn.leaseExpiresAt > board.now;
}

function detachedRun(session: Session): RunRecord | undefined {
  const isDetached = ({ goal, startedAt }: RunRecord): boolean =>
    (unlessMissing(() => statSync(runLogOf(session, goal)).mtimeMs) ?? 0) >= startedAt;
  return runRecords(session).find(
    (run) => run.isNight && (session.goalId ?? run.goal) === run.goal && isAlive(run) && isDetached(run),
  );
}

/** All that a detached run prints, from turn to turn, until it ends. */
async function followRun(session: Session, run: RunRecord, onOutput?: (text: string) => void): Promise<TurnLog> {
  const path = runLogOf(session, run.goal);
  const decoder = new TextDecoder();
  let [offset, output] = [Math.max(0, statSync(path).size - KEPT.tailChars), ""];
  for (let isOver = false; !isOver; await sleep(FLUSH_MS)) {
    isOver = !isAlive(run) || Boolean(session.signal()?.aborted);
    const bytes = withFile(path, "r", (fd) => readAt(fd, offset, Math.max(1, fstatSync(fd).size - offset)));
    const text = plain(decoder.decode(bytes, { stream: true }));
    offset += bytes.length;
    output = tail(output + text, KEPT.tailChars);
    if (text) onOutput?.(text);
  }
  return { turn: listLogs(session)[0]?.turn ?? "", output };
}

/** A todo's id stands for its latest turn. */
async function turnNamed(session: Session, id: string | undefined): Promise<string | undefined> {
  const ids = id === undefined ? [] : [id];
  const { state } = await (await storeOf(session)).read({ todos: ids, turns: ids });
  return id === undefined || state.turns.has(id) ? id : (state.todos.get(id)?.turn ?? id);
}

/** With `follow`, it returns when the worker ends, and `onOutput` gets each new part meanwhile. */
export async function showLog(
  session: Session,
  input: InputOf<typeof logsInput>,
  onOutput?: (text: string) => void,
): Promise<TurnLog> {
  const { turnId: given, follow, check } = parse(logsInput(), input);
  const turnId = await turnNamed(session, given);
  const night = follow && !check && turnId === undefined ? detachedRun(session) : undefined;
  if (night) return followRun(session, night, onOutput);
  const turn = turnId ?? listLogs(session)[0]?.turn;
  // A turn that no runner drove has no log but its check's.
  if (check || turn === undefined) {
    const named = turnId ?? session.actor.turn;
    const output = unlessMissing(() => readFileSync(checkLogOf(session, named), "utf8"));
    if (output !== undefined) return { turn: named ?? "latest", output };
    if (check)
      throw new LoopxError("unknown_id", `There is no output of a check${named ? ` in ${named}` : " yet"}.`, {
        exitCode: EXIT.usage,
      });
  }
  const read = (kind: "live" | "log"): string | undefined =>
    turn && unlessMissing(() => readFileSync(pathOf(session, turn, kind), "utf8"));
  for (let shown = 0; ; ) {
    const live = read("live");
    const output = live ?? read("log");
    if (turn === undefined || output === undefined) {
      const message = `There is no log${turn ? ` of ${turn}` : " yet"}. The turns of "loopx run" have one, for ${KEPT.days} days of use.`;
      throw new LoopxError("unknown_id", message, { exitCode: EXIT.usage, hint: "loopx history" });
    }
    if (follow) onOutput?.(plain(output.slice(shown)));
    shown = output.length;
    if (!follow || live === undefined || session.signal()?.aborted || !(await isRunning(session, turn)))
      return { turn, output };
    await sleep(FLUSH_MS);
  }
}
