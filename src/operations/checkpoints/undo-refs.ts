// What an undo does to a goal's refs. A team's worktrees are reused, so its work is taken back here and never in their files.
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "../../kernel/limits.js";
import type { Todo } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import {
  append,
  Clash,
  changesBetweenCommits,
  commitsAfter,
  isShared,
  pathsOf,
  without,
} from "../../system/checkpoints/commits.js";
import { type Objects, pathOf } from "../../system/checkpoints/objects.js";
import { converted, nestedMatcher } from "../../system/checkpoints/repository.js";
import type { RestorePlan } from "../../system/checkpoints/restore.js";
import { type Delta, reversed } from "../../system/checkpoints/trees.js";
import { LoopxError, refused, usageError } from "../../system/errors.js";
import { tryLock } from "../../system/lock.js";
import { commitOf, isAncestor, mergeBase } from "../../system/worktree.js";
import { branchOf, refuseIfCheckedOut, saveWork, workRefOf } from "../checkouts/branch.js";
import { commitsToMerge, hasChanges } from "../checkouts/result.js";
import { folderOf, refOf, worktreesIn } from "../checkouts/worktrees.js";
import { type Session, warn } from "../core/session.js";
import { commitMessage, revertMessage, type TodoCommit, todoCommits } from "../deliver/message.js";
import { repositoryOf } from "../deliver/work.js";
import { goalOf } from "../views/goal.js";
import { checkpointsOf } from "./snapshot.js";
import { InTheWay } from "./undo-conflict.js";
import { type Reversal, refuseIfUnkept } from "./undo-files.js";

export type RefMove = RestorePlan["refs"][number];

/** A team commits a turn's work just after its worker has ended. A killed team's lock goes stale within this time too. */
const SAVE_WAIT_MS = 10 * SECOND_MS;
const RETRY_MS = 100;

/** Returns once no worktree has work of this todo that its work branch lacks. */
export async function awaitSavedWork(session: Session, todo: Todo): Promise<void> {
  const [folder, ref] = [folderOf(session, todo.goal), workRefOf(todo.goal, todo.id)];
  for (let waitedMs = 0; waitedMs < SAVE_WAIT_MS; waitedMs += RETRY_MS) {
    const holder = worktreesIn(session, folder).find((worktree) => worktree.ref === ref);
    if (!holder || session.dryRun) return;
    const release = tryLock(folder);
    try {
      if (release) saveWork(holder.place, ref);
      else await sleep(RETRY_MS);
    } finally {
      release?.();
    }
  }
  throw refused(
    "turn_open",
    `A team's worker is still running on ${todo.id}. Try again when it has ended.`,
    "loopx status",
  );
}

/** One todo's part in its goal's refs. */
class Refs {
  readonly repository: Objects;
  readonly branch: string;
  readonly work: string;

  constructor(
    readonly session: Session,
    readonly board: Board,
    readonly todo: Todo,
    /** What is being undone, for messages. */
    readonly id: string,
  ) {
    this.repository = repositoryOf(session);
    this.branch = refOf(branchOf(todo.goal));
    this.work = workRefOf(todo.goal, todo.id);
  }

  tipOf(ref: string): string | undefined {
    return commitOf(this.repository, ref);
  }

  commitsAt(tip: string | undefined): TodoCommit[] {
    const all = todoCommits(this.repository, this.board.state, goalOf(this.board, this.todo.goal), tip);
    return all.filter(({ todo }) => todo === this.todo.id);
  }

  move(ref: string, from: string | undefined, to: string | undefined | Clash): RefMove[] {
    const name = ref.replace("refs/heads/", "");
    if (to instanceof Clash) throw new InTheWay(pathsOf(to), name);
    if (from === to) return [];
    refuseIfCheckedOut(this.repository, { name });
    return [{ ref, from, to }];
  }

  takeOff(tip: string | undefined): RefMove[] {
    const commits = this.commitsAt(tip);
    if (!tip || commits.length === 0) return [];
    const message = revertMessage(this.todo, "all");
    return this.move(this.branch, tip, without(this.repository, this.branch, tip, commits, { message }));
  }

  /** Adds a commit that takes back some of the todo's changes. */
  takeBack(ref: string, reversals: Reversal[]): RefMove[] {
    const { repository, session, id } = this;
    const tip = this.tipOf(ref);
    if (reversals.length === 0) return [];
    if (!tip)
      throw new LoopxError("checkout_missing", `The work of ${id} was on ${ref}, which is gone. Nothing was changed.`);
    const isNested = nestedMatcher(repository, tip);
    const backwards = reversals.flatMap(({ from, deltas }) => {
      const committed = deltas.filter(({ name }) => !isNested(name));
      refuseIfUnkept(id, committed);
      return converted(checkpointsOf(session), repository, { checkpoint: from, head: tip }, committed).map(reversed);
    });
    return this.move(ref, tip, append(repository, tip, backwards, { message: revertMessage(this.todo, "part") }));
  }

  /** Reverses a move that an undo made. A ref that has moved on since gets a commit instead. */
  async reverse({ ref, from, to }: RefMove): Promise<RefMove[]> {
    const { repository, session, board, todo } = this;
    const tip = this.tipOf(ref);
    if (from && !this.tipOf(from))
      throw new LoopxError(
        "checkpoint_missing",
        `The commit ${from}, which ${this.id} took back, is gone. Nothing was changed.`,
      );
    const [made] = tip === to && to && ref === this.branch ? commitsAfter(repository, from, to) : [];
    if (tip === to && !(made && isShared(repository, ref, made.sha))) return this.move(ref, tip, from);
    // Whoever deleted the branch needs no commit on it, and `deliver` makes it again.
    if (!tip && !goalOf(board, todo.goal).branch) return [];
    if (!tip || !from || !to)
      throw refused(
        "undo_conflict",
        `${ref} has been merged, deleted or started again since ${this.id}. Nothing was changed.`,
        `loopx undo ${todo.id}`,
      );
    const before = this.commitsAt(from);
    if (ref === this.branch && before.length === 0) return this.takeOff(tip);
    const message = await commitMessage(
      session,
      board.state,
      todo,
      before.flatMap(({ stamps }) => stamps),
    );
    return this.move(ref, tip, append(repository, tip, changesBetweenCommits(repository, to, from), { message }));
  }
}

export interface RefRequest {
  todo: Todo;
  /** All of the todo's work leaves the refs, which needs no checkpoint. */
  whole: boolean;
  /** The todo's result no longer stands. */
  reopens: boolean;
  /** Changes that were made in a team's worktrees, newest first. */
  reversals: Reversal[];
  /** The moves of the undo that this one takes back. */
  earlier?: RefMove[];
}

function refuseIfRepaired({ state }: Board, todo: Todo): void {
  const repair = todo.unmerged?.repair;
  if (repair !== undefined)
    throw usageError(
      `${repair} has taken over the work of ${todo.id}, to repair its merge. Cancel that todo first.`,
      `loopx todo show ${repair}`,
    );
  if (todo.repairs && todo.status === "done" && !todo.unmerged && state.todos.has(todo.repairs))
    throw usageError(
      `${todo.id} is a repair, and was merged as a part of ${todo.repairs}. Undo that todo.`,
      `loopx diff ${todo.repairs}`,
    );
}

export interface RefPlan {
  moves: RefMove[];
  /** The files that the moves change. */
  files: string[];
  /** The person's checkout may have the work in commits of its own, which no merge of the branch would take back. */
  mayBeCopied: boolean;
}

/** It throws unless all of the undo's moves can be made. */
export async function planRefs(session: Session, board: Board, id: string, request: RefRequest): Promise<RefPlan> {
  const { todo, whole, reopens, reversals, earlier } = request;
  const refs = new Refs(session, board, todo, id);
  const { repository, branch, work } = refs;
  const tip = refs.tipOf(branch);
  const commits = refs.commitsAt(tip);
  const isTeams = [...board.state.turns.values()].some((turn) => turn.todo === todo.id && turn.team) && !todo.reviews;
  const moves: RefMove[] = [];
  refuseIfRepaired(board, todo);
  if (earlier) for (const move of earlier) moves.push(...(await refs.reverse(move)));
  else if (whole || (reopens && !isTeams)) {
    if (isTeams && !tip && todo.status === "done" && !todo.unmerged)
      throw new LoopxError(
        "checkout_missing",
        `The work of ${id} was on ${branch}, which is gone. Nothing was changed.`,
      );
    moves.push(...refs.takeOff(tip), ...refs.move(work, refs.tipOf(work), undefined));
  } else {
    const merged = new Set<string | undefined>(
      commits.flatMap(({ stamps }) => stamps.map((stamp) => stamp.split("/")[0])),
    );
    const isUnmerged = ({ turn }: Reversal): boolean => !merged.has(turn) && refs.tipOf(work) !== undefined;
    moves.push(
      ...refs.takeBack(work, reversals.filter(isUnmerged)),
      ...refs.takeBack(
        branch,
        reversals.filter((reversal) => !isUnmerged(reversal)),
      ),
    );
  }
  const leavesBranch = isTeams && moves.some(({ ref }) => ref === branch);
  const isMerged = leavesBranch && commits.some(({ sha }) => isAncestor(repository, sha, "HEAD"));
  const isCopied = (): boolean =>
    commitsToMerge(session, branchOf(todo.goal)) === 0 ||
    commits.some(({ sha, parents: [parent = sha] }) => hasChanges(session, parent, sha));
  // A branch that was deleted after a squash starts again without the todo's commit.
  const isLost = isTeams && todo.status === "done" && !todo.unmerged && commits.length === 0 && reversals.length > 0;
  const mayBeCopied = !earlier && (isLost || (leavesBranch && !isMerged && isCopied()));
  if (isMerged)
    warn(
      session,
      `your checkout has the work of ${todo.id} too. "git merge ${branchOf(todo.goal).name}" brings this undo there.`,
    );
  // A work branch that comes or goes counts by what it adds to the goal's branch.
  const changesOf = ({ from, to }: RefMove): Delta[] => {
    const end = (from ?? to) as string;
    return changesBetweenCommits(repository, from && to ? to : mergeBase(repository, branch, end), end);
  };
  return { moves, mayBeCopied, files: isTeams ? moves.flatMap(changesOf).map(({ name }) => pathOf(name)) : [] };
}
