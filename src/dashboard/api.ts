// What the dashboard's server and its page agree on. Types only, so that the page bundles no Node code.
import type { TodoClass } from "../kernel/decision.js";
import type { FileDiff } from "../operations/checkpoints/file-diffs.js";
import type { Question } from "../operations/status/questions.js";
import type { Explanation } from "../operations/todos/todos.js";
import type { EffectView } from "../operations/views/effect.js";
import type { GoalView, QuotaView } from "../operations/views/goal.js";
import type { Packet } from "../operations/views/packet.js";
import type { TodoView } from "../operations/views/todo.js";
import type { TurnView } from "../operations/views/turn.js";
import type { StudyView } from "../workflows/research/view.js";
import type { Lanes } from "./charts/lanes.js";
import type { Spending } from "./charts/series.js";

export type { StudyView };

export type ColumnName = "ready" | "claimed" | TodoClass;

export interface Column {
  name: ColumnName;
  total: number;
  todos: TodoView[];
}

/** What each reply to a gate will do. */
export interface Replies {
  labels: Record<"approve" | "reject" | "answer", string>;
  if_approved: string;
  if_rejected: string;
  /** Null where an answer in words simply settles it. */
  if_answered: string | null;
  /** The revision that a pinned approval would cover. */
  revision: string | null;
  /** The todos that a rejection would hold up. */
  dependents: Pick<TodoView, "id" | "text">[];
}

export interface QuestionInContext extends Question {
  replies: Replies | null;
  todos: TodoView[];
  failure_output: string | null;
  /** Oldest first. */
  turns: TurnView[];
}

export interface Overview {
  version: string;
  read_only: boolean;
  /** The root of the project that is shown. */
  project: string;
  /** The one in which the dashboard was started comes first. */
  projects: { root: string; name: string }[];
  /** Every goal, those still going first, whichever one the rest is about. */
  goals: (GoalView & { quota: QuotaView })[];
  decision: Pick<Packet, "decision" | "reason" | "message">;
  questions: QuestionInContext[];
  /** What keeps a goal from going on without asking anything, such as a failing check or a quota that is used up. */
  holdups: QuestionInContext[];
  /** The questions and holdups of the goals that are not in view. */
  elsewhere: Pick<Question, "goal_id" | "reason">[];
  columns: Column[];
  open_turns: TurnView[];
  /** The goals in view that have a run on this machine, which may be between two turns. */
  running: string[];
  /** The active goals in view that have work left and no run, and that `go` can go on with. */
  stopped: string[];
  /** The goals in view that have a doubt against their work, which `status` leads with. They may have ended. */
  doubted: string[];
  monitors: TodoView[];
}

export interface TurnCharts {
  timeline: Lanes;
  spend: Spending[];
  /** What the goals spent that have ended and are not drawn. */
  ended: { goals: number; turns: number; cost_usd: number | null; turns_without_cost: number };
}

/** Each list is newest first, and cut for display: no figure may be computed from one. */
export interface Activity {
  done: { total: number; todos: TodoView[] };
  turns: TurnView[];
  effects: EffectView[];
  studies: StudyView[];
  charts: TurnCharts;
  /** The closed goal in view, once its branch has all of its work. */
  delivered: { goal_id: string; branch: string } | null;
}

export interface TodoDetail extends Explanation {
  /** Oldest first. */
  turns: TurnView[];
  failure_output: string | null;
  /** What its latest check printed, if that passed. */
  passing_output: string | null;
  /** Those of its notes that a person wrote. */
  personal_notes: string[];
  goal_ended: boolean;
  goal_verified: boolean;
  /** Its turns made changes that nobody has taken back. */
  has_changes: boolean;
  /** The undo that took its changes back, while they can be put back. */
  undone_by: string | null;
}

export interface ChangedFiles {
  files: FileDiff[];
  warnings: string[];
}

export interface GoalReview {
  goal: GoalView;
  /** Those that a turn has worked on, in the order in which they were added, and the cancelled ones last. */
  todos: TodoView[];
  caveats: string[];
  /** What a closing check printed, while it fails. */
  failure_output: string | null;
  /** Closing may find a doubt that accepting the tests would settle. */
  has_tests_to_accept: boolean;
  /** The turns whose files could not be compared with the scope. */
  uncompared_turns: string[];
}

export type PileName = ColumnName | "done" | "cancelled";

export interface Pile extends Omit<Column, "name"> {
  name: PileName;
}

export interface Found {
  /** The search that this answers. */
  q: string;
  show: string;
  piles: Pile[];
}

export interface Links {
  awaited: TodoView[];
  /** The ids of the unfinished todos that wait for this one. */
  dependents: string[];
}

export interface TurnProgress extends Pick<TurnView, "id" | "tokens" | "cost_usd"> {
  /** The last lines of its log, oldest first. */
  actions: string[];
  /** Its runner is gone, or its lease has run out. */
  abandoned: boolean;
}

export interface Running {
  turns: TurnProgress[];
}

export interface ProjectList {
  /** `waiting` has the goals with questions or holdups, and is null for a project that cannot be read. */
  projects: { root: string; name: string; waiting: { goal_id: string; count: number }[] | null }[];
}

export interface Changes {
  version: string;
}

export type ActionName =
  | "approveGate"
  | "rejectGate"
  | "answerGate"
  | "addTodo"
  | "pauseGoal"
  | "resumeGoal"
  | "closeGoal"
  | "setQuota"
  | "releaseTodo"
  | "editTodo"
  | "cancelTodo"
  | "reopenTodo"
  | "undo"
  | "deliver"
  | "stop"
  | "go";

export interface Action {
  action: ActionName;
  input: object;
  /** An action that has succeeded under this key is answered again, and not run again. */
  key?: string;
}

/** An action's answer, beside the fields of its operation's result. */
export interface Acted {
  warnings: string[];
}

export interface Failure {
  error: { code: string; message: string; hint: string | null };
}
