// The invariant of scope, from a tally of its own. A change out of scope stays on its goal's list until it is seen to
// be put back, or someone who may make it takes it on. A goal that has one does not close as verified.
import type { Goal, Todo, Turn } from "../../src/kernel/model.js";
import { type Checker, demand, type Step } from "./step.js";

interface Debt extends Pick<Turn, "goal" | "todo" | "workspace"> {
  path: string;
  at: number;
}

/** The generated globs are plain folders. */
const isIn = (folders: string[] | undefined, path: string) => folders?.some((one) => path.startsWith(`${one}/`));

/** The turn that this step ended, with the paths that it changed, sorted by whether it was allowed to. */
function workDone({ before, after, command }: Step) {
  const work = "work" in command ? command.work : undefined;
  const turn = [...after.turns.values()].find(
    ({ id, status }) => (status === "written_back" || status === "released") && before.turns.get(id)?.status !== status,
  );
  if (!work || !turn) return undefined;
  const [{ protect }, { scope }] = [after.goals.get(turn.goal) as Goal, after.todos.get(turn.todo) as Todo];
  const { peerScope } = before.turns.get(turn.id) ?? turn;
  const restored = work.putBack?.flatMap(({ paths }) => paths) ?? [];
  const paths = work.changes
    .map(({ path }) => path)
    .filter((path) => !restored.includes(path) && (isIn(scope, path) || !isIn(peerScope, path)));
  const isAllowed = (path: string) => !isIn(protect, path) && (isIn(scope, path) ?? true);
  return {
    turn,
    putBack: work.putBack,
    allowed: paths.filter(isAllowed),
    forbidden: paths.filter((path) => !isAllowed(path)),
  };
}

export function scopeHolds(): Checker {
  let debts: Debt[] = [];
  const settle = (isSettled: (debt: Debt) => unknown) => {
    debts = debts.filter((debt) => !isSettled(debt));
  };
  return (step) => {
    const { actor, command, code, after, now } = step;
    const done = workDone(step);
    const seen = [
      done?.putBack,
      command.type === "recordUndo" && code === "ok" ? command.putBack : [],
      command.type === "closeGoal" || command.type === "recordClosing" ? command.result?.putBack : [],
    ].flatMap((found) => found ?? []);
    settle((debt) =>
      seen.some(({ todo, at, paths }) => todo === debt.todo && at === debt.at && paths.includes(debt.path)),
    );
    if (done) {
      const { goal, todo, workspace, claimedAt } = done.turn;
      const isHere = (debt: Debt) => debt.goal === goal && debt.workspace === workspace;
      settle((debt) => isHere(debt) && debt.at <= claimedAt && done.allowed.includes(debt.path));
      for (const path of done.forbidden)
        if (!debts.some((debt) => isHere(debt) && debt.todo === todo && debt.path === path))
          debts.push({ goal, todo, workspace, path, at: now });
      if (actor.person && command.type === "writeBack" && command.acceptScope) settle(isHere);
    }
    const gate = command.type === "answerGate" && code === "ok" ? after.gates.get(command.gate) : undefined;
    if (gate?.kind === "scope" && gate.status === "approved") settle(({ todo }) => gate.blocks.includes(todo));
    for (const { goal, workspace, path } of debts) {
      const { strays, ending } = after.goals.get(goal) as Goal;
      demand(
        strays?.some((stray) => stray.workspace === workspace && stray.paths.includes(path)),
        `scope: ${path} in "${workspace}" stays on the list of ${goal}`,
      );
      demand(!ending?.verified, "scope: a goal with changes out of scope is not verified");
    }
  };
}
