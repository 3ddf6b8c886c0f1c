import { count } from "../../kernel/words.js";
import type { Session } from "../../operations/session.js";
import { shellWord } from "../../system/text.js";
import { type Command, command } from "../command.js";
import type { Tour, TourInput } from "../demo/tour.js";
import { lines, next } from "../render/common.js";
import { useColourOn } from "../render/style.js";
import { STDERR } from "../terminal.js";

async function demo(session: Session, input: TourInput): Promise<Tour> {
  await useColourOn(STDERR);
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
    next("loopx start-goal --guided, in a repository of your own"),
  );
}

export const commands: Command[] = [
  command({
    name: "demo",
    summary: "Watch a scripted worker take a goal to a verified end, offline",
    flags: {
      "--dir <dir>": "make the demo's repository here, and keep it",
      "--until-question": "stop while the worker's question is pending (needs --dir)",
    },
    run: demo,
    text: (tour) => `\n${ending(tour)}`,
  }),
];
