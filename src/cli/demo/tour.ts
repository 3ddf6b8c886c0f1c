import type { Session } from "../../operations/core/session.js";
import type { GoalView, QuotaView } from "../../operations/views/goal.js";
import { EXIT, usageError } from "../../system/errors.js";
import { Stage } from "../../terminal/demo-stage.js";
import { INVOICE_PROJECT } from "./invoice-project.js";

export interface Tour {
  /** Where the repository was kept, if it was. */
  dir: string | null;
  goal: GoalView;
  turns: number;
}

export interface TourInput {
  dir?: string;
  /** Leaves the worker's question for the viewer to answer. */
  untilQuestion?: boolean;
}

const RUN_WORKER = ["run", "--agent-id", "worker", "--", "node", "worker.js"];

/** One goal from start to a verified end, through real turns of the installed binary. */
export async function tour(session: Session, { dir, untilQuestion }: TourInput): Promise<Tour> {
  if (untilQuestion && dir === undefined) throw usageError("--until-question needs --dir, to keep the repository in.");
  const stage = new Stage(session, INVOICE_PROJECT, dir);
  try {
    stage.say("1. A small project has failing tests. You state the goal, and what proves it.");
    const goalText = "Make invoices add up";
    await stage.type([
      "start-goal",
      "--goal-text",
      goalText,
      "--check",
      "node test/total.js && node test/tax.js",
      "--protect",
      "test/**",
    ]);
    await stage.type(["todo", "add", "Mend the total", "--check", "node test/total.js"]);
    await stage.type(["todo", "add", "Round the tax", "--check", "node test/tax.js"]);

    stage.say("2. You walk away. The worker is a script here; it could be any agent. Its first “done” is refused.");
    await stage.type(RUN_WORKER, EXIT.ask);

    stage.say("3. You come back to one question. While it waited, nothing was spent.");
    await stage.type(["status"]);
    if (!untilQuestion) await answerAndClose(stage);
    const { goal, quota } = await stage.read<{ goal: GoalView; quota: QuotaView }>(["goal", "show"]);
    return { dir: dir === undefined ? null : stage.root, goal, turns: quota.spent_turns };
  } finally {
    stage.clear();
  }
}

async function answerAndClose(stage: Stage): Promise<void> {
  await stage.type(["gate", "answer", "g1", "up"]);

  stage.say("4. The answer reaches the next turn, and loopx runs the checks itself.");
  await stage.type(RUN_WORKER, EXIT.ask);

  stage.say("5. Only a person closes a goal, and every check runs once more.");
  await stage.type(["goal", "close"]);
  await stage.type(["evidence-log"]);
}
