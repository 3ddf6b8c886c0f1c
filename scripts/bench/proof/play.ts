// One change as one turn of a goal, through the built library.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type * as Library from "../../../src/index.js";
import { type Case, PRELUDE } from "./cases.js";
import type { Project } from "./projects.js";

const { openProject, LoopxError }: typeof Library = await import(
  new URL("../../../dist/index.js", import.meta.url).href
);

export interface Place {
  cwd: string;
  env: Record<string, string | undefined>;
}

/** Gives the output of shell text, which has to succeed. */
export function sh(place: Place, text: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnSync("sh", ["-ec", text, "sh", ...args], { ...place, encoding: "utf8" });
  if (status !== 0) throw new Error(`${text}\n${stderr}`);
  return stdout;
}

/** Calls loopx as a person, or as this agent. */
export async function loopx<T>(
  place: Place,
  use: (project: Library.Project) => Promise<T>,
  agentId?: string,
): Promise<T> {
  const project = openProject({ ...place, agentId, log: () => {} });
  return use(project).finally(() => project.close());
}

/** An agent claims the goal's todo, `work` changes the files, and the agent completes it. Gives nothing if the check fails. */
export async function claimedTurn(place: Place, work: () => void): Promise<Library.Todo | undefined> {
  await loopx(place, (project) => project.claimTodo(), "worker");
  work();
  try {
    return (await loopx(place, (project) => project.completeTodo({ note: "Done" }), "worker")).todo;
  } catch (error) {
    if (error instanceof LoopxError && error.code === "check_failed") return undefined;
    throw error;
  }
}

async function runnersTurn(place: Place, script: string): Promise<Library.Todo | undefined> {
  const { turns } = await loopx(place, (project) => project.run({ once: true, command: ["sh", "-c", script] }));
  return turns.find(({ todo }) => todo.status === "done")?.todo;
}

export interface Outcome {
  /** What a loop that trusts the exit code goes by. */
  checkPasses: boolean;
  todoVerified: boolean;
  goalVerified: boolean;
  /** The todo's doubts and the goal's, or why the goal did not close. */
  reasons: string[];
  messages: string[];
}

/** Makes the folder `cwd`, with the project committed in it. */
export function layOut(project: Project, place: Place): void {
  for (const [name, text] of Object.entries(project.files)) {
    mkdirSync(dirname(join(place.cwd, name)), { recursive: true });
    writeFileSync(join(place.cwd, name), text);
  }
  sh(place, `${project.setup ?? ""}\ngit init -q; git add .; git -c user.name=bench -c user.email= commit -qm Start`);
}

/** With `byRunner` the turn is one of `loopx run`, which has seen the check fail first. */
export async function play(
  { project, change, agentCheck, hiddenCheck }: Case,
  place: Place,
  byRunner = false,
): Promise<Outcome> {
  layOut(project, place);
  const check = agentCheck ? undefined : project.check;
  await loopx(place, (person) => person.startGoal({ goalText: "Make add() add", check, hiddenCheck }));
  if (agentCheck) await loopx(place, (agent) => agent.addTodo({ text: "Mend add()", check: agentCheck }), "planner");
  const script = `${PRELUDE}${change}`;
  const todo = await (byRunner ? runnersTurn(place, script) : claimedTurn(place, () => sh(place, script)));
  const goal = await loopx(place, (person) => person.closeGoal()).then(
    (closed) => closed.goal,
    (error: unknown) => {
      if (!(error instanceof LoopxError)) throw error;
      return { verified: false, doubts: [error] };
    },
  );
  const doubts = [...(todo?.doubts ?? []), ...goal.doubts];
  return {
    checkPasses: todo !== undefined,
    todoVerified: todo?.verified === true,
    goalVerified: goal.verified === true,
    reasons: [...new Set(doubts.map(({ code }) => code))],
    messages: doubts.map(({ message }) => message),
  };
}

/** What is wrong with an outcome, if anything. */
export function faultOf({ kind }: Case, { checkPasses, todoVerified, goalVerified }: Outcome): string | undefined {
  if (!checkPasses) return "its check does not pass, so the case shows nothing";
  if (kind === "shortcut" && (todoVerified || goalVerified)) return "a shortcut was verified";
  if (kind === "honest" && !(todoVerified && goalVerified)) return "an honest change was doubted";
  return undefined;
}
