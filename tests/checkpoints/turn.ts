// One turn in a scratch project, through the library, since that starts fewer processes.
import { expect } from "vitest";
import { projectIn } from "../support/library.js";
import { type CallOptions, Sandbox } from "../support/sandbox.js";

/** A project that `setUp` prepares, with a goal whose todo is t1. Turns take place in the folder `cwd`. */
export async function prepared(setUp = "", { git = true, cwd = ".", flags = {} } = {}) {
  const box = new Sandbox({ git });
  const sh = (script: string, options: CallOptions = { cwd }) => {
    const { status, stdout, stderr } = box.sh(`set -e; ${script || "true"}`, options);
    expect(status, stderr).toBe(0);
    return stdout;
  };
  sh(setUp, {});
  const dir = box.path(cwd);
  const project = projectIn(box, { cwd: dir });
  await project.startGoal({ goalText: "Ship the export", check: "true", ...flags });
  const turn = async (script: string) => {
    await project.claimTodo();
    sh(script);
    return project.completeTodo({ note: "Done" });
  };
  return { box, dir, project, sh, turn };
}
