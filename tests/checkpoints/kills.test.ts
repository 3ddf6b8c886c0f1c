// An undo is killed on entering each system call that changes the project, one run for each.

import { expect } from "vitest";
import { CHANGING, nameOf, needStrace, traced } from "../store/strace.js";
import { SLOW } from "../support/slow.js";
import { testOn } from "../support/systems.js";
import { filesIn } from "./files.js";
import { prepared } from "./turn.js";

testOn("linux")(
  "an undo that is killed has happened whole or not at all by the next command",
  { ...SLOW, timeout: 600_000 },
  async (context) => {
    needStrace(context);
    const { box, dir, project, sh, turn } = await prepared("mkdir folder; echo old | tee edited file folder/a");
    const undone = filesIn(dir);
    await turn("echo new > edited; rm -r file folder; mkdir file; echo new > file/a; ln -s edited folder");
    const done = filesIn(dir);
    sh("mkdir ../saved; cp -a . ../saved/project; cp -a ../home ../saved/home");
    const attempt = (...flags: string[]) => {
      sh("rm -rf project home; cp -a saved/project saved/home .", { cwd: ".." });
      return traced(box, ["-e", `trace=${CHANGING}`, ...flags], ["undo", "t1"]);
    };
    // The store's own tests kill it at the lock and the caches, and scratch files belong to nobody.
    // Node's own writes vary too much to aim at one, so the kills come just before and just after each.
    const matters = (call: string) =>
      nameOf(call) !== "write" &&
      (!call.startsWith("open") || /O_CREAT|O_TRUNC/.test(call)) &&
      /\/project\/(?!\.loopx)|\.loopx\/(undoing|journal\.jsonl[>"])/.test(call);
    // The first run fills the code cache.
    attempt();
    let { calls } = attempt();
    const outcomes = new Set<string>();
    const killAt = (point: number, tries: number): string => {
      const index = calls.flatMap((call, index) => (matters(call) ? index : []))[point] as number;
      const name = nameOf(calls[index] as string);
      const nth = calls.slice(0, index + 1).filter((call) => nameOf(call) === name).length;
      const killed = attempt("-e", `inject=${name}:signal=KILL:when=${nth}`);
      const last = killed.calls.at(-1) as string;
      if (killed.signal === "SIGKILL" && matters(last) && killed.calls.filter(matters).length === point + 1)
        return last;
      // Node's own calls count too, and their number can vary, so a kill that missed is aimed again.
      if (tries === 0) throw new Error(`No kill landed on ${calls[index]}`);
      ({ calls } = attempt());
      return killAt(point, tries - 1);
    };
    await project.close();
    for (const point of calls.filter(matters).keys()) {
      const call = killAt(point, 10);
      const { status } = box.todo("t1");
      outcomes.add(status);
      expect(filesIn(dir), call).toEqual(status === "done" ? done : undone);
    }
    expect(outcomes).toEqual(new Set(["done", "open"]));
  },
);
