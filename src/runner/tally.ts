// What a run has done so far, alone or as a team.

import type { Session } from "../operations/core/session.js";
import type { Packet } from "../operations/views/packet.js";
import { EXIT, LoopxError } from "../system/errors.js";
import { describeTurn, type TurnReport } from "./turn.js";

/** Another agent may claim a todo just after the decision allowed a turn. This many refusals in a row are a fault. */
const MAX_REFUSALS = 20;
const KEPT_REPORTS = 100;

export interface RunResult extends Packet {
  turns_run: number;
  /** The reports of the latest hundred turns. */
  turns: TurnReport[];
  /** What `loopx run` exits with. */
  exit_code: number;
}

export class Tally {
  readonly totals = { turns_run: 0, turns: [] as TurnReport[] };
  private refusals = 0;

  record(session: Session, report: TurnReport): void {
    const { totals } = this;
    session.log(`${report.turn.id}  ${describeTurn(report)}\n`);
    if (totals.turns.push(report) > KEPT_REPORTS) totals.turns.shift();
    if (report.turn.slots > 0) totals.turns_run++;
    this.refusals = 0;
  }

  /** Whether the run may go on after this error. */
  lostRace(error: unknown): boolean {
    return error instanceof LoopxError && error.exitCode === EXIT.refused && ++this.refusals <= MAX_REFUSALS;
  }
}
