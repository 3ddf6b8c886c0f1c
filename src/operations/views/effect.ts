import type { Effect } from "../../kernel/model.js";
import { iso } from "./time.js";

export interface EffectView {
  key: string;
  status: Effect["status"];
  goal_id: string | null;
  turn_id: string | null;
  command: string;
  readback: string | null;
  attempts: number;
  exit_code: number | null;
  started_at: string;
  ended_at: string | null;
}

export function effectView(effect: Effect): EffectView {
  return {
    key: effect.id,
    status: effect.status,
    goal_id: effect.goal ?? null,
    turn_id: effect.turn ?? null,
    command: effect.command,
    readback: effect.readback ?? null,
    attempts: effect.attempt,
    exit_code: effect.exitCode ?? null,
    started_at: iso(effect.startedAt),
    ended_at: iso(effect.endedAt),
  };
}
