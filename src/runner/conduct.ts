// How a run behaves between its turns, alone or as a team.
import type { Packet } from "../operations/views/packet.js";

export interface Conduct {
  turns?: number;
  /** A person approves the plan before any of it is worked on. */
  approvesPlan?: boolean;
  /** Whether the run sleeps through a decision that lets no turn start, or ends with it. */
  waitsThrough(packet: Packet): boolean;
  /** Called once, when all is in place for the first turn. */
  begun?(): Promise<void>;
  /** Told when work starts, and when only waiting is left. */
  working?(isWorking: boolean): void;
}
