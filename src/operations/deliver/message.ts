import type { Goal, Todo } from "../../kernel/model.js";
import type { State } from "../../kernel/state.js";
import { brief } from "../../kernel/words.js";
import { type Commit, commitsAfter } from "../../system/checkpoints/commits.js";
import type { Objects } from "../../system/checkpoints/objects.js";
import type { Place } from "../../system/git.js";
import { git } from "../../system/git.js";
import { mask } from "../../system/secrets.js";
import { plain } from "../../system/text.js";
import { commitOf, isAncestor } from "../../system/worktree.js";
import { pastOf, turnsWhere } from "../checkpoints/steps.js";
import type { Session } from "../core/session.js";
import { privateMatcher } from "../publish-check/boundary.js";

const SUMMARY_CHARS = 4000;

export function subjectOf(todo: Todo): string {
  return `${todo.id}: ${brief(todo.text, 68)}`;
}

/**
 * A word for each of a todo's turns whose changes still stand: its id, with the undos that took back a part of it.
 * It needs no checkpoint, so a branch is known to be up to date after those are pruned.
 */
export function stampsOf(state: State, todo: Todo): Map<string, string> {
  const { turns, undone } = pastOf(state);
  const stamps = new Map<string, string>();
  for (const { id, checkpoint, endCheckpoint } of turns.get(todo.id) ?? []) {
    const parts = undone.get(id) ?? [];
    if ((checkpoint === undefined || checkpoint !== endCheckpoint) && parts.every(({ paths }) => paths))
      stamps.set(id, [id, ...parts.map(({ undo }) => undo)].join("/"));
  }
  return stamps;
}

function trailers(todo: Todo, last: string): string {
  return `Loopx-Goal: ${todo.goal}\nLoopx-Todo: ${todo.id}\n${last}`;
}

/** What the todo's last turn reported, fit for a commit message. */
export function summaryOf(session: Session, state: State, todo: Todo): Promise<string> {
  const turn = state.turns.get(todo.turn ?? "");
  const isPrivate = privateMatcher(state);
  // The note on private evidence is likely to repeat that evidence.
  const said = turn?.evidence?.files?.some(({ path }) => isPrivate(path)) ? [] : [turn?.note, turn?.evidence?.text];
  const paragraphs = said.map((text) => text?.slice(0, SUMMARY_CHARS).trim());
  return mask(plain(paragraphs.filter(Boolean).join("\n\n")), session.env);
}

/** For `deliver` and for a team's merge. `stamps` name the turns whose work the commit holds. */
export async function commitMessage(session: Session, state: State, todo: Todo, stamps: string[]): Promise<string> {
  const check = (state.turns.get(todo.turn ?? "")?.evidence?.check ?? todo.check)?.command;
  const paragraphs = [
    subjectOf(todo),
    ...(todo.doubts ?? []).map(({ message }) => `In doubt: ${message}`),
    ...(todo.acceptedDoubts ?? []).map(({ message }) => `Accepted by a person: ${message}`),
    todo.testReason && `Why the tests changed: ${brief(todo.testReason, 500)}`,
    await summaryOf(session, state, todo),
    `Check: ${check === undefined ? "none" : brief(check, 500)}\nVerified: ${todo.verified ? "yes" : "no"}`,
  ];
  const text = await mask(plain(paragraphs.filter(Boolean).join("\n\n")), session.env);
  return `${text}\n\n${trailers(todo, `Loopx-Turns: ${stamps.join(" ") || "none"}`)}`;
}

/** For a commit that takes back `all` of a todo's earlier commits, or a `part` of its work. */
export function revertMessage(todo: Todo, extent: "all" | "part"): string {
  const subject = `${extent === "all" ? "Revert" : "Take back a part of"} "${plain(subjectOf(todo))}"`;
  return `${subject}\n\n${trailers(todo, `Loopx-Undone: ${extent}`)}`;
}

/** Whether commits have been dropped from a branch, or reverted on it, since it was at `earlier`. */
export function wasUndoneSince(place: Place, earlier: string, ref: string): boolean {
  if (!isAncestor(place, earlier, ref)) return true;
  return git(place, ["rev-list", "--grep=^Loopx-Undone: ", `${earlier}..${ref}`, "--"]) !== "";
}

export interface TodoCommit extends Commit {
  todo: string;
  stamps: string[];
}

/** The commits of a goal's todos that a branch has and has not reverted, oldest first. */
export function todoCommits(repository: Objects, state: State, goal: Goal, tip: string | undefined): TodoCommit[] {
  if (!tip) return [];
  // A team of the first release wrote only a subject.
  const teams = new Set(
    turnsWhere(state, (turn) => turn.goal === goal.id && Boolean(turn.team)).map(({ todo }) => todo),
  );
  const bySubject = ({ message }: Commit): string | undefined => {
    const id = message.slice(0, message.indexOf(": "));
    const todo = teams.has(id) ? state.todos.get(id) : undefined;
    // Where turns have checkpoints, a person's commit is the likelier one to begin with an id.
    const isEarly = (): boolean => (pastOf(state).turns.get(id) ?? []).some(({ checkpoint }) => !checkpoint);
    return todo && (message === subjectOf(todo) || isEarly()) ? id : undefined;
  };
  let found: TodoCommit[] = [];
  for (const commit of commitsAfter(repository, goal.start?.head && commitOf(repository, goal.start.head), tip)) {
    const lines = (commit.message.split("\n\n").at(-1) as string).matchAll(/^Loopx-(\w+): (.*)$/gm);
    const { Goal, Todo, Turns, Undone } = Object.fromEntries([...lines].map(([, key, value]) => [key, value]));
    const todo = Goal ? Goal === goal.id && Todo : bySubject(commit);
    if (!todo || state.todos.get(todo)?.goal !== goal.id) continue;
    if (Undone === "all") found = found.filter((earlier) => earlier.todo !== todo);
    else found.push({ ...commit, todo, stamps: Turns && Turns !== "none" ? Turns.split(" ") : [] });
  }
  return found;
}
