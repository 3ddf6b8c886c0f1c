// What a person should know about a project as it stands. Notices come from the state and not from
// events, so whoever looks next finds what an earlier writer could not send.

import { DOUBTS_SHOWN } from "../../kernel/goal/closing-question.js";
import { windowUse } from "../../kernel/goal/quota.js";
import { isEnded } from "../../kernel/lookup.js";
import type { Goal } from "../../kernel/model.js";
import { doubtLines, standingDoubts, testReasonsOf } from "../../kernel/proof/standing.js";
import type { Board } from "../../kernel/todo/board.js";
import { brief } from "../../kernel/words.js";
import { checksum } from "../../system/checksum.js";
import type { Session } from "../core/session.js";
import { questionsIn } from "../status/questions.js";
import { deadRuns, runRecords } from "../status/runs.js";

export const EVENTS = ["question", "stalled", "goal_ended", "budget"] as const;
export type NoticeEvent = (typeof EVENTS)[number];

export interface Notice {
  /** Identifies the notice. The key stays the same for as long as the situation that it reports lasts. */
  key: string;
  event: NoticeEvent | "test";
  reason: string;
  goal?: string;
  gate?: string;
  message: string;
  /** The notice is not sent again within this time, even if its situation ends and returns in between. */
  quietMs?: number;
}

const NEARLY = 0.8;
/**
 * The fewest slots for which a full window is reported. A smaller window only sets the pace, and is full most of the
 * time.
 */
const MIN_SLOTS = 5;

function questions(board: Board, goals: Goal[]): Notice[] {
  // Every writer has to find the same questions, whatever it could work on itself.
  const capabilities = [...new Set(board.unfinished.flatMap((todo) => todo.requires ?? []))];
  const actor = { id: "", person: false, machine: board.actor.machine, workspace: ".", capabilities };
  return questionsIn({ ...board, actor, checkout: undefined }, goals).map(({ goal_id, reason, question, gate }) => {
    const message = gate?.lapsed ? `${question}\nLook again: ${gate.lapsed}.` : question;
    const lapses = (gate && board.state.gates.get(gate.id)?.lapses) ?? 0;
    return {
      // A question with the same text is sent again only if a person approved it and that approval has lapsed.
      key: `${goal_id} ${gate?.id ?? reason} ${lapses} ${checksum(Buffer.from(message))}`,
      event: gate?.kind === "stall" || gate?.kind === "repairs" ? "stalled" : "question",
      reason,
      goal: goal_id,
      gate: gate?.id,
      message,
    };
  });
}

function budgets({ state, now }: Board, goal: Goal): Notice[] {
  const { id, quota, spent } = goal;
  const use = windowUse(state, goal, now);
  const limits: [reason: string, unit: string, used?: number, limit?: number][] = [
    ["max_turns", "turns", spent.turns, quota.maxTurns],
    ["max_tokens", "tokens", spent.tokens, quota.maxTokens],
    ["max_cost_usd", "dollars", spent.costUsd, quota.maxCostUsd],
    ["window_slots", "turns", use.slots, (quota.slots ?? 0) >= MIN_SLOTS ? quota.slots : undefined],
    ["window_tokens", "tokens", use.tokens, quota.windowTokens],
    ["window_cost_usd", "dollars", use.costUsd, quota.windowCostUsd],
  ];
  return limits.flatMap(([reason, unit, used = 0, limit]): Notice[] => {
    if (!limit || used / limit < NEARLY) return [];
    const quietMs = reason.startsWith("window") ? quota.windowMs : undefined;
    const message = `The goal ${id} has used ${Number(used.toFixed(2))} of its ${limit} ${unit}${quietMs ? " for this window" : ""}.`;
    return [{ key: `${id} ${reason} ${limit}`, event: "budget", reason, goal: id, message, quietMs }];
  });
}

function ending(goal: Goal): Notice {
  const { id, status, ending, objective } = goal;
  const how = status === "closed" ? `closed, ${ending?.verified ? "verified" : "unverified"}` : status;
  const doubts = status === "closed" ? standingDoubts(goal) : [];
  // A long objective would push the doubts past the end of the message.
  const message =
    doubts.length > 0
      ? [
          `The goal ${id} is ${how}: ${brief(objective)}`,
          ...doubtLines(id, doubts, testReasonsOf(goal), DOUBTS_SHOWN),
        ].join("\n")
      : `The goal ${id} is ${how}: ${objective}`;
  return { key: `${id} ended ${ending?.at}`, event: "goal_ended", reason: status, goal: id, message };
}

export function noticesOn(session: Pick<Session, "project">, board: Board): Notice[] {
  const goals = [...board.state.goals.values()];
  const going = goals.filter((goal) => !isEnded(goal));
  return [
    ...goals.filter(isEnded).map(ending),
    ...going.flatMap((goal) => budgets(board, goal)),
    ...questions(board, going),
    ...deadRuns(runRecords(session), board).map(
      ({ goal_id, reason, question }): Notice => ({
        key: `${goal_id} ${reason} ${checksum(Buffer.from(question))}`,
        event: "question",
        reason,
        goal: goal_id,
        message: question,
      }),
    ),
  ];
}
