import { choiceOf, HOST_NAMES, type HostName } from "../../hosts/hosts.js";
import { count } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import { usageError } from "../../system/errors.js";
import { shellWord } from "../../system/text.js";
import { type Command, command } from "../../terminal/command.js";
import { lines, next } from "../../terminal/layout.js";
import { STDERR } from "../../terminal/streams.js";
import { useColourOn } from "../../terminal/style.js";
import { type KnnStudy, knnStudy, renderFindings } from "../../workflows/research/demo/study.js";
import type { Tour, TourInput } from "../demo/tour.js";

interface DemoInput extends TourInput {
  name?: string;
  host?: HostName;
}

async function demo(session: Session, { name, host, ...input }: DemoInput): Promise<Tour | KnnStudy> {
  await useColourOn(STDERR);
  if (name === "knn") {
    if (input.untilQuestion) throw usageError("The knn demo asks no question, so it has no --until-question.");
    return knnStudy(session, { dir: input.dir, host });
  }
  if (name !== undefined) throw usageError(`There is no demo "${name}". Name knn, or none.`, "loopx demo --help");
  if (host !== undefined) throw usageError("Only the knn demo takes --host.");
  return (await import("../demo/tour.js")).tour(session, input);
}

function ending({ goal, turns, dir }: Tour): string {
  if (dir && goal.status === "active") {
    return lines(
      `A question waits for you, after ${count(turns, "turn")}.`,
      next(`loopx dashboard --project ${shellWord(dir)}`),
    );
  }
  return lines(
    `The goal is ${goal.status} and ${goal.verified ? "verified" : "unverified"}, after ${count(turns, "turn")}.${dir ? ` The repository is in ${dir}.` : ""}`,
    next('loopx go "YOUR GOAL", in a repository of your own'),
  );
}

export const commands: Command[] = [
  command({
    name: "demo",
    summary: "Watch a scripted worker take a goal to a verified end, offline",
    args: { name: "[knn]" },
    flags: {
      "--host <name>": `in the knn demo, a real agent proposes: ${choiceOf(HOST_NAMES)}`,
      "--dir <dir>": "make the demo's repository here, and keep it",
      "--until-question": "stop while the worker's question is pending (needs --dir)",
    },
    examples: ["loopx demo", "loopx demo knn --dir knn"],
    run: demo,
    text: (result) => `\n${"study" in result ? renderFindings(result) : ending(result)}`,
  }),
];
