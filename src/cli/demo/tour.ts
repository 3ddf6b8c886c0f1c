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

/** One night from a sentence to a verified end, through real turns of the installed binary. */
export async function tour(session: Session, { dir, untilQuestion }: TourInput): Promise<Tour> {
  if (untilQuestion && dir === undefined) throw usageError("--until-question needs --dir, to keep the repository in.");
  const stage = new Stage(session, INVOICE_PROJECT, dir);
  try {
    stage.say(
      "1. A small project has failing tests. You say what you want, and walk away.\n   The worker is a script here, and could be any agent. It plans, and then tries a shortcut.",
    );
    await stage.type(["go", "Make invoices add up", "--no-sandbox", "--", "node", "worker.js"], EXIT.ask);

    stage.say("2. You come back to one question. While it waited, nothing was spent.");
    await stage.type(["status"]);
    if (!untilQuestion) await morning(stage);
    const { goal, quota } = await stage.read<{ goal: GoalView; quota: QuotaView }>(["goal", "show"]);
    return { dir: dir === undefined ? null : stage.root, goal, turns: quota.spent_turns };
  } finally {
    stage.clear();
  }
}

async function morning(stage: Stage): Promise<void> {
  await stage.type(["gate", "answer", "g1", "down"]);

  stage.say("3. The answer reaches the next turn, and a last look follows.");
  await stage.type(["go"], EXIT.ask);

  stage.say("4. You read what a todo changed, and think again. Its work is taken back, and the rest stays.");
  await stage.type(["diff", "tax"]);
  await stage.type(["undo", "tax", "--note", "The tax office rounds up"]);
  await stage.type(["go"], EXIT.ask);

  stage.say(
    "5. The work is on a branch, a commit for each todo. Only a person closes a goal, and every check runs again.",
  );
  const { goal } = await stage.read<{ goal: GoalView }>(["goal", "show"]);
  stage.typeGit(["log", "--oneline", `HEAD..${goal.branch}`]);
  await stage.type(["goal", "close"]);
}
