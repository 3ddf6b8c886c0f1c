import { count } from "../../kernel/words.js";
import type { Session } from "../../operations/session.js";
import { type Command, command } from "../command.js";
import type { Tour } from "../demo/tour.js";
import { lines, next } from "../render/common.js";
import { useColourOn } from "../render/style.js";
import { STDERR } from "../terminal.js";

async function demo(session: Session, { dir }: { dir?: string }): Promise<Tour> {
  await useColourOn(STDERR);
  return (await import("../demo/tour.js")).tour(session, dir);
}

export const commands: Command[] = [
  command({
    name: "demo",
    summary: "Watch a scripted worker take a goal to a verified end, offline",
    flags: { "--dir <dir>": "make the demo's repository here, and keep it" },
    run: demo,
    text: ({ goal, turns, dir }) =>
      `\n${lines(
        `The goal is ${goal.status} and ${goal.verified ? "verified" : "unverified"}, after ${count(turns, "turn")}.${dir ? ` The repository is in ${dir}.` : ""}`,
        next("loopx start-goal --guided, in a repository of your own"),
      )}`,
  }),
];
