import { isEnded } from "../../kernel/lookup.js";
import { COMMAND } from "../../kernel/messages.js";
import type { Board } from "../../kernel/todo/board.js";
import { failingRounds } from "../../kernel/turn/progress.js";
import { count, listed } from "../../kernel/words.js";
import { type Finding, finding } from "./finding.js";

/** Findings about the goals and their todos. None of them makes doctor fail. */
export function goalFindings(board: Board): Finding[] {
  const goals = [...board.state.goals.values()].filter((goal) => !isEnded(goal));
  const found = [
    goals.length > 0
      ? finding("goals", "ok", `${count(goals.length, "goal")}, ${count(board.unfinished.length, "unfinished todo")}.`)
      : finding("goals", "warn", "No goal is under way.", COMMAND.startGoal),
  ];
  for (const { id, quota, spent } of goals) {
    for (const [what, flag, used, limit] of [
      ["token", "--tokens", spent.tokens, quota.maxTokens ?? quota.windowTokens],
      ["cost", "--cost-usd", spent.costUsd, quota.maxCostUsd ?? quota.windowCostUsd],
    ]) {
      const message = `The ${what} limit of ${id} cannot bind: no turn has reported its usage. Pass ${flag} to "todo update".`;
      if (spent.turns > 0 && used === undefined && limit !== undefined) found.push(finding("usage", "warn", message));
    }
  }
  const failing = failingRounds(board).map(({ id }) => id);
  if (failing.length > 0)
    found.push(
      finding("rounds", "warn", `The rounds of ${listed(failing)} keep failing.`, `loopx todo show ${failing[0]}`),
    );
  const gates = board.pendingGates.map((gate) => gate.id);
  if (gates.length > 0)
    found.push(finding("gates", "warn", `Waiting for a person: ${listed(gates)}.`, "loopx gate list"));
  const unknown = [...board.state.effects.values()]
    .filter((effect) => effect.status === "unknown")
    .map((effect) => effect.id);
  if (unknown.length > 0)
    found.push(
      finding("effects", "warn", `Not known to have happened or not: ${listed(unknown)}.`, "loopx effect list"),
    );
  return found;
}
