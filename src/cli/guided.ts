// `start-goal --guided`: three questions, on a terminal only.
import { DEFAULT_QUOTA } from "../kernel/limits.js";
import { count, object, orNone, parse } from "../operations/core/input.js";
import type { StartGoalInput } from "../operations/goals/goals.js";
import { LoopxError } from "../system/errors.js";
import { suggestCheck } from "../system/toolchain.js";
import { prompt, STDERR, write } from "../terminal/streams.js";

/** Asks until `check` accepts the answer. */
async function ask(
  question: string,
  suggestion: string,
  check: (answer: string) => unknown = () => {},
): Promise<string> {
  for (;;) {
    const answer = await prompt(question, suggestion);
    if (answer === undefined) throw new LoopxError("interrupted", "No goal was started.", { exitCode: 130 });
    try {
      check(answer);
      if (answer !== "") return answer;
    } catch (error) {
      write(STDERR, `${(error as Error).message}\n`);
    }
  }
}

/** Asks for whatever the flags left open. */
export async function askForGoal(root: string, given: Partial<StartGoalInput>): Promise<StartGoalInput> {
  const goalText = given.goalText ?? (await ask("What is the goal?", ""));
  const check =
    given.check ?? (await ask('Which command proves it? ("none" for no check)', suggestCheck(root) ?? "none"));
  const hasBudget = [given.windowTurns, given.slots, given.maxTurns, given.every].some((limit) => limit !== undefined);
  const isCount = (slots: string): unknown => parse(object({ slots: orNone(count()) }), { slots });
  const slots = hasBudget
    ? given.slots
    : await ask(
        `How many turns may it use ${given.window ? `in ${given.window}` : "a day"}?`,
        String(DEFAULT_QUOTA.slots),
        isCount,
      );
  return { ...given, goalText, check: check === "none" ? undefined : check, slots };
}
