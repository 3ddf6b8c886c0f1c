import { describeRemote } from "../../store/address.js";
import { asLoopxError, LoopxError } from "../../system/errors.js";
import { firstStep } from "../core/first-step.js";
import { isConnected, refuseIfDeleted, refuseIfShortened, remoteOf, type Session, storeOf } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { packetFor } from "../status/should-run.js";
import { strandedTurns } from "../turns/stranded.js";
import type { Packet } from "../views/packet.js";
import { type Finding, finding } from "./finding.js";
import { goalFindings } from "./goals.js";
import { hostFindings } from "./hosts.js";
import { followMove, movedFindings } from "./moved.js";
import { surroundingFindings } from "./surroundings.js";

export interface DoctorInput {
  /** Also replays the whole history, measures the checkpoints, and tries git and the sandbox. */
  deep?: boolean;
  /** Repairs the project before the diagnosis. Damaged files are set aside, never deleted. */
  fix?: boolean;
}

export interface Diagnosis {
  checks: Finding[];
  /** The decision, as `should-run` gives it but without polling. Null when there is no readable project. */
  should_run: boolean;
  decision: Packet["decision"] | null;
  reason: Packet["reason"] | null;
  message: string | null;
  scheduler_hint: Packet["scheduler_hint"] | null;
  next: string | null;
}

/** The hints of other commands name doctor, so doctor's own hint has to name a further step. */
function wayOut({ code, hint }: LoopxError): string | null {
  if (hint !== "loopx doctor") return hint;
  return code === "damaged_state" ? "loopx doctor --fix" : null;
}

async function sizeFinding(session: Session): Promise<Finding> {
  const megabytes = (await import("../checkpoints/prune.js")).checkpointBytes(session) / 2 ** 20;
  return finding("checkpoints", "ok", `They take ${megabytes.toFixed(1)} MB on this machine.`);
}

/** Throws `doctor_failed`, with the diagnosis in its details, when something is broken. */
export async function doctor(session: Session, { deep, fix }: DoctorInput = {}): Promise<Diagnosis> {
  const checks: Finding[] = [];
  let packet: Packet | undefined;
  let isNew = false;
  try {
    const fixed = fix === true && (await (await import("./fix.js")).fix(session));
    if (fixed) checks.push(fixed);
    if (isConnected(session)) {
      const followed = fix === true && (await followMove(session));
      if (followed) checks.push(followed);
      await refuseIfShortened(session, await storeOf(session));
      const board = await lookAt(session);
      packet = packetFor(session, board);
      const remote = remoteOf(session);
      const place = remote ? `The store, ${describeRemote(remote)},` : session.project.stateDir;
      checks.push(finding("state", "ok", `${place} is readable.`), ...goalFindings(board));
      for (const { turn, idle, message } of strandedTurns(session, board))
        checks.push(finding("runner", "warn", message, idle ? `loopx todo release ${turn.todo}` : null));
      checks.push(...movedFindings(session, board), ...(await surroundingFindings(session, board.now)));
      if (deep)
        checks.push(
          await (await import("./replay.js")).replayFinding(await storeOf(session)),
          await sizeFinding(session),
        );
    } else {
      await refuseIfDeleted(session);
      isNew = true;
      checks.push(
        finding("state", "warn", `${session.project.root} is not connected yet.`, firstStep(session.project)),
      );
    }
  } catch (error) {
    const known = asLoopxError(error);
    if (known?.exitCode !== 1) throw error;
    checks.push(finding("state", "fail", known.message, wayOut(known)));
  }
  checks.push(...(await hostFindings(session, deep === true)));
  // Starting programs is too slow for a command that is polled, and nobody polls a project that is not connected.
  if (deep || isNew) checks.push(...(await (await import("./programs.js")).programFindings(session)));
  const {
    should_run = false,
    decision = null,
    reason = null,
    message = null,
    scheduler_hint = null,
    next = null,
  } = packet ?? {};
  const diagnosis = { checks, should_run, decision, reason, message, scheduler_hint, next };
  const broken = checks.find((check) => check.status === "fail");
  if (broken)
    throw new LoopxError("doctor_failed", broken.message, { hint: broken.hint ?? undefined, details: diagnosis });
  return diagnosis;
}
