import { shellWord } from "../../system/text.js";
import { declaredAgent } from "../core/declared.js";
import type { Session } from "../core/session.js";
import { lookAt, namedGoal } from "../core/transact.js";

export interface Heartbeat {
  task_body: string;
  goal_id: string | null;
}

export async function heartbeatPrompt(session: Session): Promise<Heartbeat> {
  const { state } = await lookAt(session);
  const goal = namedGoal(session, state);
  const agent = declaredAgent(session);
  const flags = [
    ...(goal ? ["--goal-id", goal] : []),
    ...(agent ? ["--agent-id", agent] : []),
    ...(session.actor.capabilities ?? []).flatMap((name) => ["--available-capability", name]),
  ];
  const loopx = (words: string): string => `\`${["loopx", words, ...flags.map(shellWord)].join(" ")}\``;
  const task_body = [
    `Take at most one loopx turn in ${shellWord(session.project.workspace)}. Run every command in that folder.`,
    "",
    `1. Run ${loopx("quota should-run --json")}. If should_run is false, do no work:`,
    "   - wait: end this run. scheduler_hint.wait_seconds, when set, says when to look again.",
    "   - ask: show the person the question, and end this run. Never answer a gate yourself.",
    "   - stop: say why, and turn this schedule off.",
    "2. If the decision is repair, do what the packet's message and next say.",
    `3. Run ${loopx("todo claim")}, unless your turn is open already. If it is refused, end this run.`,
    `4. Work on that todo alone, within its scope and the rules that ${loopx("goal show")} lists. Do not weaken its check or its tests.`,
    "5. Write back with one of these:",
    `   - finished: ${loopx('todo complete --note "what was done"')}, which runs the check`,
    '   - finished, and existing tests had to change: add `--tests-changed "why"`, which a person reads',
    `   - more to do: ${loopx('todo update --note "where the next turn starts"')}`,
    `   - it cannot be done honestly, or a person must decide: ${loopx('todo update --status blocked --note "the question"')}`,
    `6. Run ${loopx("quota spend-slot")}.`,
  ].join("\n");
  return { task_body, goal_id: goal ?? null };
}
