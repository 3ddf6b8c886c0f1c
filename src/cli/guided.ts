// `start-goal --guided`: three questions, on a terminal only.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_QUOTA } from "../kernel/limits.js";
import type { StartGoalInput } from "../operations/goals.js";
import { count, object, orNone, parse } from "../operations/input.js";
import { LoopxError, unlessMissing } from "../system/errors.js";
import { prompt, STDERR, write } from "./terminal.js";

const CHECKS: [file: string, sign: RegExp, command: string][] = [
  ["package.json", /"test"\s*:\s*"(?!echo \\"Error: no test)/, "npm test"],
  ["Cargo.toml", /^/, "cargo test"],
  ["go.mod", /^/, "go test ./..."],
  ["pyproject.toml", /^/, "pytest"],
  ["pytest.ini", /^/, "pytest"],
  ["Makefile", /^test:/m, "make test"],
  ["pom.xml", /^/, "mvn test"],
  ["gradlew", /^/, "./gradlew test"],
];

const PACKAGE_MANAGERS = { "pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test" };

/** The command that the project's own files say runs its tests. */
export function suggestCheck(root: string): string | undefined {
  const command = CHECKS.find(([file, sign]) => {
    const text = unlessMissing(() => readFileSync(join(root, file), "utf8"));
    return text !== undefined && sign.test(text);
  })?.[2];
  return (
    (command === "npm test" && Object.entries(PACKAGE_MANAGERS).find(([lock]) => existsSync(join(root, lock)))?.[1]) ||
    command
  );
}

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
  const hasBudget = [given.slots, given.maxTurns, given.every].some((limit) => limit !== undefined);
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
