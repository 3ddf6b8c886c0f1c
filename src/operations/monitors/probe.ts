// One look at the outside world for a monitor.

import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { resolve } from "node:path";
import type { Reply } from "../../extensions/protocol.js";
import { DEFAULTS } from "../../kernel/limits.js";
import { wholeBranchOf } from "../../kernel/lookup.js";
import type { Goal, Monitor, ProviderCall, Todo } from "../../kernel/model.js";
import type { ProbeResult } from "../../kernel/monitor.js";
import { matcher } from "../../kernel/scope/scope.js";
import { brief, duration } from "../../kernel/words.js";
import { readAt } from "../../store/file/lines.js";
import { sha256 } from "../../system/digest.js";
import { errnoOf } from "../../system/errors.js";
import { matchesInTime, PATTERN_MS } from "../../system/pattern.js";
import { couldNotStart } from "../../system/process.js";
import { plain } from "../../system/text.js";
import { isOwnWorktree } from "../../system/worktree.js";
import type { Session } from "../core/session.js";
import type { ShellOptions } from "../core/shell.js";
import { interruption, keptOutput, runCommand } from "../core/shell.js";
import { workersFile } from "../sandbox/callers-files.js";

export const PROBE_BYTES = 1024 * 1024;
const KEPT_CHARS = 3000;

interface Sighting {
  output: string;
  reply?: Reply;
  /** `unhappy`: it answered, but with an error status. `broken`: there was no answer. */
  health: "ok" | "unhappy" | "broken";
}

async function byCommand(
  session: Session,
  within: ShellOptions["within"],
  command: string,
  timeoutMs: number,
  head: string | undefined,
): Promise<Sighting> {
  const ran = await runCommand(session, command, { within, timeoutMs, env: { LOOPX_HEAD: head ?? "" } });
  if (ran.ending === "aborted") throw interruption(session);
  if (ran.ending === "timed_out") return { health: "broken", output: `no answer within ${duration(timeoutMs)}` };
  if (ran.exitCode === 0) return { health: "ok", output: ran.output };
  return {
    health: couldNotStart(ran) || ran.ending === "killed" ? "broken" : "unhappy",
    output: ran.output.trim() || `exit ${ran.exitCode}`,
  };
}

async function byUrl(session: Session, url: string, timeoutMs: number): Promise<Sighting> {
  const [interrupted, late] = [session.signal(), AbortSignal.timeout(timeoutMs)];
  try {
    const response = await fetch(url, { signal: AbortSignal.any(interrupted ? [interrupted, late] : [late]) });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > PROBE_BYTES) return { health: "broken", output: `the reply is larger than ${PROBE_BYTES} bytes` };
      chunks.push(chunk);
    }
    const body = plain(new TextDecoder().decode(Buffer.concat(chunks)));
    return response.ok
      ? { health: "ok", output: body }
      : { health: "unhappy", output: `HTTP ${response.status}\n${body}` };
  } catch (error) {
    if (interrupted?.aborted) throw interruption(session);
    const { message, cause } = error as Error;
    return {
      health: "broken",
      output: late.aborted
        ? `no answer within ${duration(timeoutMs)}`
        : ((cause as Error | undefined)?.message ?? message),
    };
  }
}

/** The end of the file, since logs grow there. One that is not there yet reads as empty. */
function byFile(path: string): Sighting {
  let fd: number | undefined;
  try {
    // Opening a named pipe would otherwise wait for a writer, beyond the reach of any timeout.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(fd);
    if (!stats.isFile()) return { health: "broken", output: `${path} is not a regular file` };
    const { size } = stats;
    return {
      health: "ok",
      output: plain(
        new TextDecoder().decode(readAt(fd, Math.max(0, size - PROBE_BYTES), Math.min(size || 1, PROBE_BYTES))),
      ),
    };
  } catch (error) {
    return errnoOf(error) === "ENOENT"
      ? { health: "ok", output: "" }
      : { health: "broken", output: (error as Error).message };
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

async function byProvider(
  session: Session,
  call: ProviderCall,
  timeoutMs: number | undefined,
  head: string | undefined,
): Promise<Sighting> {
  const { fault, ...reply } = await (await import("../extensions/providers.js")).ask(session, "probe", call, {
    timeoutMs,
    head,
  });
  if (session.signal()?.aborted) throw interruption(session);
  const error = fault ?? reply.error;
  return error === undefined
    ? { health: "ok", output: reply.output ?? "", reply }
    : { health: "broken", output: error };
}

/**
 * While a goal works on a branch, its probes run in the person's checkout. One that the person wrote runs none of the
 * worker's code there, and keeps their credentials. One that an agent wrote may not change that checkout.
 */
function placeOf(session: Session, goal: Goal, isPersons: boolean): ShellOptions["within"] {
  const isApart = wholeBranchOf(goal) !== undefined && !isOwnWorktree(session.project.workspace);
  return isApart && isPersons && !session.inside ? "person" : { goal, readOnly: isApart };
}

function byAllowedFile(session: Session, file: string, isConfined: boolean): Sighting {
  const path = resolve(session.project.workspace, file);
  const allowed = isConfined ? workersFile(session, path) : path;
  if (allowed) return byFile(allowed);
  return { health: "broken", output: `${file} is outside the workspace. In a sandbox, watch it with a --command.` };
}

export async function runProbe(
  session: Session,
  goal: Goal,
  todo: Todo,
  head: string | undefined,
): Promise<ProbeResult & { reply?: Reply }> {
  const monitor = todo.monitor as Monitor;
  const isPersons = !(todo.checkByAgent ?? todo.origin !== "person");
  const { probe, timeoutMs = DEFAULTS.probeTimeoutMs } = monitor;
  const { health, output, reply } =
    "provider" in probe
      ? await byProvider(session, probe, monitor.timeoutMs, head)
      : "command" in probe
        ? await byCommand(session, placeOf(session, goal, isPersons), probe.command, timeoutMs, head)
        : "url" in probe
          ? await byUrl(session, probe.url, timeoutMs)
          : byAllowedFile(session, probe.file, goal.sandbox !== undefined && !isPersons);
  const text = output.trim();
  const matches = (source: string | undefined): boolean | undefined =>
    source !== undefined && matchesInTime(source, text);
  const failing = health !== "broken" && matches(monitor.failOn);
  const finished = failing === false && health === "ok" && matches(monitor.until);
  if (failing === undefined || finished === undefined) {
    const slow = brief((failing === undefined ? monitor.failOn : monitor.until) as string);
    const why = `the pattern "${slow}" took more than ${duration(PATTERN_MS)} on ${text.length} characters. Make it simpler, or the output shorter`;
    return { outcome: "error", digest: sha256(why).slice(0, 16), output: why };
  }
  const outcome = failing ? "failing" : health !== "ok" ? "error" : finished ? "finished" : "pending";
  const isPrivate = "file" in probe && matcher(goal.private)(probe.file);
  return {
    outcome,
    reply,
    proposes: reply && (reply.todos !== undefined || monitor.workflow !== undefined),
    digest: sha256(text).slice(0, 16),
    output: isPrivate ? `${probe.file} is private, and is not quoted.` : await keptOutput(session, text, KEPT_CHARS),
  };
}
