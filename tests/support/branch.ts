// A project whose todos are done by shell scripts, for the tests of a goal's branch.
import { expect } from "vitest";
import { Sandbox } from "./sandbox.js";

export const BRANCH = "loopx/g";
export const LINES = Array.from({ length: 30 }, (_, index) => `line ${index}\n`).join("");
export const reword = (line: number, text: string) => `sed -i.bak 's/^line ${line}$/${text}/' text; rm text.bak`;

export class BranchBox extends Sandbox {
  /** `setUp` runs before the first commit of the file `text`, and `flags` are the goal's. */
  static withGoal(setUp = "", ...flags: string[]) {
    const box = new BranchBox();
    box.write("text", LINES);
    box.must(setUp);
    box.commit();
    box.goal("--goal-id", "g", ...flags);
    return box;
  }

  must(script: string) {
    const { status, stderr } = this.sh(`set -e\n${script}`);
    expect(status, stderr).toBe(0);
  }

  /** One turn in place, on a todo that is added if it is new. */
  turn(id: string, script: string, ending = "complete"): string {
    if (this.run(["todo", "show", id]).status !== 0) this.add(`Do ${id}`, "--id", id);
    const { turn } = this.ok(["todo", "claim", id], { agent: "bot" });
    this.must(script);
    this.ok(["todo", ending, "--note", `Did ${id}`], { agent: "bot" });
    return turn.id;
  }

  /** Runs a team whose worker picks its script by the todo's id. */
  team(scripts: Record<string, string>, ...flags: string[]) {
    const cases = Object.entries(scripts).map(([id, script]) => `${id}) ${script};;`);
    return ["run", "--workers", "2", ...flags, "--", "sh", "-c", `case $LOOPX_TODO in ${cases.join(" ")} esac`];
  }

  subjects(ref = BRANCH) {
    return this.git("log", "--reverse", "--format=%s", `main..${ref}`).split("\n").filter(Boolean);
  }

  files(ref = BRANCH) {
    return this.git("ls-tree", "-r", "--name-only", ref).split("\n");
  }

  tip() {
    return this.git("rev-parse", BRANCH);
  }

  /** Commits on the goal's branch as someone else, in a worktree that is gone afterwards. */
  commitOnBranch(script: string) {
    this.must(`git worktree add -q ../other ${BRANCH}; cd ../other; ${script}
      git add -A; git commit -qm Mine --author "Ann <ann@example.com>"; cd ../project; git worktree remove ../other`);
  }
}
