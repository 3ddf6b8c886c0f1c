// The records that a project holds. They are stored as they stand here, so a field that is empty
// is left out rather than set to null. Times are epoch milliseconds.

export interface Quota {
  slots?: number;
  windowMs: number;
  windowTokens?: number;
  windowCostUsd?: number;
  maxTurns?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  deadline?: number;
  share: number;
  stallLimit?: number;
  todoTurns?: number;
}

/** A figure that is absent was never reported, which is not the same as zero. */
export interface Usage {
  tokens?: number;
  costUsd?: number;
}

export interface Check {
  command: string;
  timeoutMs?: number;
}

/** The tests that a check's runners reported. `passed + failed` is how many ran, whatever their outcome. */
export interface TestCount {
  passed: number;
  failed: number;
  skipped: number;
}

/** What loopx saw when it ran a check. */
export interface CheckResult {
  command: string;
  outcome: "passed" | "failed" | "timed_out" | "cannot_start";
  exitCode?: number;
  durationMs: number;
  /** Names the failure whatever its timings and line numbers. Absent when the check was silent. */
  fingerprint?: string;
  failures?: number;
  tests?: TestCount;
  summary?: string;
  outputBlob?: string;
  /** By then, this check had both passed and failed on one revision. */
  flaky?: boolean;
}

/** A reason not to believe a check that passed. */
export interface Doubt {
  code: "tests_weakened" | "tests_missing" | "never_failed" | "not_compared" | "hidden_check_failed";
  message: string;
}

/** A file of a checkpoint, before and after something changed or removed it. */
export interface Rewrite {
  name: string;
  from?: { mode: string; id: string };
  to?: { mode: string; id: string };
}

/** A run of a check that later comparisons reuse. */
export interface KnownRun {
  /** A digest of the command. */
  check: string;
  /** The checkpoint that it ran on, and a digest of the tests and settings in that. */
  tree: string;
  baseline: string;
  passed: boolean;
  inCopy?: boolean;
  /** It ran in a copy of files on which it had passed, to show whether it can pass in a copy. */
  control?: boolean;
  tests?: TestCount;
}

export type Closing =
  | { status: "running"; since: number; until: number }
  | { status: "passed"; revision: string }
  | { status: "failed"; revision: string; check: Check; result: CheckResult };

/** Where a team merges a goal's work. */
export interface GoalBranch {
  name: string;
  /** The command that prepares a worktree. */
  setup?: string;
  /** `go` drives it: set-up is inferred from the lock file, and the project's commit hooks run. */
  followsProject?: boolean;
  /** A todo has since been finished outside the team, so the branch lacks its work. */
  bypassed?: boolean;
}

/** An answer or a note that a person gave. */
export interface Remark {
  text: string;
  /** The question that it answers, shortened if long. */
  asked?: string;
  /** It is only an approval or a rejection, with no words of the person's own. */
  bare?: boolean;
  /** It came with an undo of the todo's work. */
  undo?: boolean;
  at: number;
}

/** What a person opened in a sandbox, beyond what every sandbox allows. */
export interface Sandbox {
  /** Absolute paths that may be written, and that may be read. */
  write?: string[];
  read?: string[];
  /** Names of variables that are passed in although they look secret. */
  env?: string[];
}

/** Values as for --allow, and absolute paths as for --allow-write. */
export interface Grant {
  allow?: string[];
  write?: string[];
}

/** A command or a tool that a host denied, or a write that the sandbox refused. */
export interface Denial {
  what: string;
  /** The flag or setting that would allow it. Where none would, `why` explains the refusal. */
  remedy?: string;
  why?: string;
  /** What an approval would add to the goal: values as for --allow, or an absolute path to write. */
  allow?: string[];
  write?: string;
}

/** Why a host gets no turn for now. */
export interface HostHold {
  /** The host's name, with its model after a colon if one was named. */
  host: string;
  /** `unavailable` lasts until a person answers. */
  cause: "limit" | "outage" | "unavailable";
  until: number;
  inARow: number;
  /** The start of an outage's error, which may be one that loopx does not know. */
  said?: string;
}

export interface Goal {
  id: string;
  objective: string;
  status: "active" | "paused" | "closed" | "abandoned";
  createdAt: number;
  quota: Quota;
  check?: Check;
  checkByAgent?: boolean;
  /** It runs with the closing checks, and no agent is shown its command or its output. */
  hiddenCheck?: Check;
  /** What its latest closing checks left in doubt. */
  doubts?: Doubt[];
  /** What agents gave as their reasons for changing tests. */
  testReasons?: { todo: string; why: string }[];
  /** The latest done todos that have doubts, each with its check's command. */
  doubtedTodos?: { todo: string; check: string; doubts: Doubt[] }[];
  /** The latest done todos whose changed tests a person accepted. */
  acceptedTodos?: string[];
  knownRuns?: KnownRun[];
  /** Its workspace as its latest turn left it. What differs at a writeback without a claim is that writeback's work. */
  lastSeen?: Mark & { workspace: string; clone?: string; at: number };
  scope?: string[];
  protect?: string[];
  private?: string[];
  guards?: string[];
  sources?: string[];
  /** The unfinished todo that stands for the objective itself. */
  starter?: string;
  /** That todo, while it is done as a last look. It stays live, since later work can bring it back. */
  lastLook?: string;
  /** What that look saw, once the goal has been edited since. */
  lookedAt?: GoalWas;
  /** Lifetime totals. */
  /** `unpriced` counts the turns that reported tokens and no cost. */
  spent: Usage & { turns: number; unpriced?: number };
  /** Set once earlier spends were imported: the time of the latest of them, or 0. A repeated import adds only later ones. */
  carriedUntil?: number;
  finished: { done: number; verified: number; cancelled: number };
  /** Turns since the last progress on any todo. */
  stalledTurns?: number;
  /** How many todos agents have added while working on todos that agents added. A verified todo or an answer resets it, and too many raise a question. */
  offshoots?: number;
  /** The hold on a worker that is no agent host. It holds every caller, since nothing says which of them share its limit. */
  rateLimit?: { until: number; inARow: number };
  /** One for each host whose latest turn could not work. */
  holds?: HostHold[];
  /** A workflow lays the files out in the person's own checkout, so the goal gets no worktrees. */
  inPlace?: boolean;
  /** Checks of todos that an agent cancelled. They still have to pass before the goal closes. */
  shedChecks?: Check[];
  testsChanged?: string[];
  checkFilesChanged?: string[];
  /** The workspace when the goal started. */
  start?: Mark & { workspace?: string; clone?: string };
  strays?: Stray[];
  /** Turns whose starting point was gone when they ended, so that nobody knows all that they changed. */
  uncompared?: string[];
  /** The workspace's checkpoint when the goal first had `protect`. */
  baselineCheckpoint?: string;
  /** Its manifest then, which other machines can read too. */
  baselineBlob?: string;
  /** The commit that the workspace was at when `baselineBlob` was taken. */
  baselineHead?: string;
  /** Protected files that differed from `baselineBlob` when the closing checks last ran. */
  protectedChanged?: string[];
  /** The latest runs of checks, each as "passed" or "failed", the revision (or "left:" and the one that it wrote) and the command. */
  checkRuns?: string[];
  /** Checks that both passed and failed on one revision. */
  flakyChecks?: string[];
  /** The latest checks that proved a todo, for the closing question. */
  provedBy?: string[];
  /** Commands that a person accepted from a confined agent or an import. */
  accepted?: string[];
  /** Present when every check, probe and set-up of the goal runs confined. */
  sandbox?: Sandbox;
  /** What people allowed by approving questions about denials. */
  granted?: Grant;
  /** The closing checks. Present only while no todo is unfinished. */
  closing?: Closing;
  branch?: GoalBranch;
  /** What a person last said to a gate on the whole goal. */
  answer?: string;
  /** All that people have said on the whole goal, apart from their notes in the `notes` table. */
  remarks?: Remark[];
  /** The latest todos to be done, and the latest to get a remark. A prompt loads these, and not every finished todo. */
  doneTodos?: string[];
  remarkedTodos?: string[];
  ending?: { at: number; verified: boolean; revision?: string; note?: string; acceptedTests?: boolean };
}

/** A goal's objective and the command of its check, before an edit. */
export interface GoalWas {
  objective: string;
  check?: string;
}

/** Something that an extension offers, as "extension.name", and what it is asked. */
export interface ProviderCall {
  provider: string;
  input: Record<string, unknown>;
}

export type Probe = { command: string } | { url: string } | { file: string } | ProviderCall;

export interface Monitor {
  probe: Probe;
  maxEveryMs: number;
  timeoutMs?: number;
  until?: string;
  failOn?: string;
  /** The built-in workflow that proposes steps from what its provider saw. */
  workflow?: string;
  deadline?: number;
}

/** What polling a monitor has found so far. */
export interface Polling {
  intervalMs: number;
  digest?: string;
  summary?: string;
  errors?: number;
  /** Todos that its failures have added since it last saw all well, or a person answered. */
  repairs?: number;
  /** Of a pinned monitor: the commit whose failure the latest of them was for. */
  repairedHead?: string;
  polledAt?: number;
  head?: string;
  revision?: string;
}

/** What lets a workspace's files be compared, later, with how they were at one moment. */
export interface Mark {
  /** The id of the git tree that holds them, on the machine that took it. Absent where git is not installed. */
  checkpoint?: string;
  /** Fingerprints of the files or, beside a checkpoint, only what git's branches were at. */
  manifestBlob?: string;
  head?: string;
}

/** Files that one turn changed out of scope, and that still have that change. The mark is from before the turn. */
export interface Stray extends Mark {
  todo: string;
  clone?: string;
  workspace: string;
  /** The changes are on the todo's work branch, and so in whichever of a team's worktrees has that todo. */
  team?: boolean;
  paths: string[];
  /** Those of the paths that are tests, and those that decide what a check runs. */
  tests?: string[];
  checkFiles?: string[];
  /** When they were seen. */
  at: number;
}

/** Where a todo's work was last written back, in a project that several clones share. */
export interface Source {
  clone: string;
  machine: string;
  head: string;
  /** The first few of its files that differed from `head`, each with its content id; empty for a deletion. */
  uncommitted?: [path: string, id: string][];
}

/** The part of a todo that its author chooses. */
export interface TodoPlan {
  text: string;
  priority: number;
  check?: Check;
  after?: string[];
  reviews?: string;
  needsApproval?: string;
  pinRevision?: boolean;
  requires?: string[];
  /** Relative to the project's root, like every workspace here, so that the folder can move. */
  workspace?: string;
  scope?: string[];
  notBefore?: number;
  everyMs?: number;
  monitor?: Monitor;
  /** A workflow's command that has yet to succeed. Until it has, the todo cannot be done. */
  proof?: string;
}

export interface Todo extends TodoPlan {
  id: string;
  goal: string;
  /** Rises with age; breaks ties in priority. */
  order: number;
  /** "claimed" is not stored: it is an open todo whose turn is open. */
  status: "open" | "blocked" | "done" | "cancelled";
  /** Only the first release made todos of the origin "undo". Such a todo is done once its strays are gone. */
  origin: "person" | "agent" | "starter" | "closure" | "monitor" | "team" | "undo";
  createdAt: number;
  finishedAt?: number;
  verified?: boolean;
  /** Why its check proves less than it seems to. On an open todo, they are why its last turn did not finish it. */
  doubts?: Doubt[];
  /** The doubts that a person settled by accepting its changed tests. Only a done todo has them. */
  acceptedDoubts?: Doubt[];
  /** The reason that was given for changing tests. */
  testReason?: string;
  /** Who wrote its check or its probe, where `origin` does not say: after an edit, and for a goal's first todo. */
  checkByAgent?: boolean;
  notes?: string[];
  /** How many of its first notes it was added with. They are its description. */
  described?: number;
  /** What a person last answered. `remarks` has every answer, and the notes that are a person's. */
  answer?: string;
  remarks?: Remark[];
  /** The latest turn, whatever became of it. */
  turn?: string;
  /** The host of that turn. */
  host?: string;
  recentTurns?: string[];
  /** Turns since it was added or a person last answered. */
  turnCount?: number;
  /** Agents that wrote back on it. */
  authors?: string[];
  keptFor?: { agent: string; until: number };
  dueAt?: number;
  /** The revisions, evidence files and failures that its turns have had. Meeting one again is not progress. */
  seen?: string[];
  stalledTurns?: number;
  stallCause?: StallCause;
  /** What its turns were denied since it last made progress, newest first. `stalled` marks one from a turn without any. */
  denials?: (Denial & { stalled?: boolean })[];
  /** Of a recurring todo: rounds in a row whose worker or check failed, or whose lease ran out. */
  failedRounds?: number;
  lastCheck?: CheckResult;
  /** The failure count after the previous turn. */
  failures?: number;
  lastEvidence?: string;
  /** Whether the check passed before the first turn. */
  passedAtFirst?: boolean;
  testsChanged?: string[];
  /** Kept only of a team's turns, for the goal to list when their work is merged. */
  checkFilesChanged?: string[];
  /** A team has merged work of this todo, or handed it to a repair. */
  reachedBranch?: boolean;
  /** Only the first release wrote this. The next commit moves it to the goal. */
  strays?: Omit<Stray, "todo">[];
  source?: Source;
  hadGate?: boolean;
  /** Its check or probe may not run until a person accepts it. */
  unaccepted?: boolean;
  reviewRounds?: number;
  /** Set while the todo is done but its work is not on the goal's branch. After a failed merge, `repair` names the todo that mends it. */
  unmerged?: { repair?: string; reviews?: number };
  /** The todo whose failed merge it repairs. */
  repairs?: string;
  polling?: Polling;
  /** A poller has taken the probe until then. */
  probingUntil?: number;
}

export type StallCause =
  | "no_change"
  | "same_revision"
  | "same_evidence"
  | "same_failure"
  | "more_failures"
  | "tests_weakened"
  | "empty_todo"
  | "released"
  | "lease_expired"
  | "worker_died"
  | "over_budget"
  | "check_cannot_start";

export interface EvidenceFile {
  path: string;
  size: number;
  sha256: string;
}

/** Existing tests, and files that decide what a check runs, that were changed or removed. */
export interface ProofFiles {
  testsChanged?: string[];
  checkFilesChanged?: string[];
}

export interface Evidence extends ProofFiles {
  revision: string;
  machine?: string;
  head?: string;
  /** The first few of `changedCount` paths; `changedBlob` lists all that differed. */
  changed: string[];
  changedCount: number;
  changedBlob?: string;
  files?: EvidenceFile[];
  text?: string;
  check?: CheckResult;
}

export interface Turn extends Usage, Mark {
  id: string;
  goal: string;
  todo: string;
  agent: string;
  session?: string;
  machine: string;
  clone?: string;
  workspace: string;
  /** An expired turn may still write back. It is lost once its todo is claimed again. */
  status: "open" | "expired" | "lost" | "written_back" | "released";
  claimedAt: number;
  leaseTtlMs: number;
  leaseExpiresAt: number;
  endedAt?: number;
  revision: string;
  /** Its first checkpoint with the turn's own changes, and no others. */
  endCheckpoint?: string;
  /** The runner started a worker for it. */
  launched?: boolean;
  /** That worker's host, with its model after a colon if one was named. */
  host?: string;
  /** Someone outside the turn cancelled its todo or released it, so its worker has to stop. */
  calledOff?: boolean;
  /** An agent that can read why does the work, so weakened tests go back to it. */
  pushesBack?: boolean;
  /** If it finishes work that the last look has not seen, that look comes back. */
  looksAgain?: boolean;
  /** It runs in a team's worktree, so a todo that it finishes is merged, or reviewed and then merged. */
  team?: "merged" | "reviewed";
  /** Set when a host confines its worker: the commands that the worker may have loopx run. */
  allowed?: string[];
  /** Scopes of turns that shared the workspace with it. */
  peerScope?: string[];
  /** Files that a check or a person's undo wrote during the turn, each with the content id that it left. */
  checkWrote?: [path: string, id: string][];
  /** Tests and settings that a check rewrote after the turn had changed files. No person did that, so it does not join the baseline. */
  checkRewrote?: Rewrite[];
  /** Set when its lease ran out, which counted it towards its todo's limits. A late writeback must not count it again. */
  counted?: boolean;
  slots?: number;
  settled?: boolean;
  progress?: boolean;
  note?: string;
  evidence?: Evidence;
  /** What its evidence would have said, if it ended without a writeback. */
  unreported?: ProofFiles;
}

export interface Gate {
  id: string;
  goal: string;
  /** Who or what asked. Only a question or an approval can grant, and so lapse. */
  kind:
    | "question"
    | "approval"
    | "parked"
    | "stall"
    | "scope"
    | "review"
    | "deadline"
    | "probe_errors"
    | "repairs"
    | "hidden_check"
    | "commands"
    | "denied"
    | "effect"
    | "worker";
  question: string;
  status: "pending" | "approved" | "rejected" | "answered" | "withdrawn";
  blocks: string[];
  blocksGoal?: boolean;
  options?: string[];
  grants?: string;
  pinRevision?: boolean;
  expiresMs?: number;
  effect?: string;
  commands?: string[];
  /** What an approval adds to the goal's `granted`. The question names all of it. */
  allows?: Grant;
  askedAt: number;
  askedBy: string;
  decidedAt?: number;
  decidedBy?: string;
  answer?: string;
  note?: string;
  /** The revision that a pinned approval covers. */
  revision?: string;
  /** The clone in which that revision was approved. */
  clone?: string;
  /** Its todos have ended, so the approval covers nothing more, even if one is reopened. */
  used?: boolean;
  /** Why it needs a fresh look: an approval no longer holds, or its todo changed meanwhile. */
  lapsed?: string;
  /** How often its approval has lapsed. */
  lapses?: number;
}

export interface Agent {
  id: string;
  capabilities?: string[];
  seenAt: number;
  /** Its latest turn, and its latest that was written back. */
  turn?: string;
  writtenTurn?: string;
}

export interface Effect {
  /** The effect's key. */
  id: string;
  goal?: string;
  turn?: string;
  /** For display, with its folder and with secrets masked; `commandDigest` identifies it. */
  command: string;
  commandDigest: string;
  /** The checkout of its latest attempt, relative to the project's root. */
  workspace?: string;
  /** Where it runs, if not at the workspace root: relative to that, or absolute if outside it. */
  folder?: string;
  readback?: string;
  /** Set when an extension performs it and reads it back. */
  call?: ProviderCall;
  status: "running" | "applied" | "failed" | "unknown";
  attempt: number;
  /** Names the note of the latest attempt's processes, on the machine where it ran. */
  attemptId?: string;
  /** Nobody saw that attempt end, so it may act after a readback has said no. */
  unseen?: boolean;
  startedAt: number;
  timeoutAt: number;
  /** While it is running: its command has ended, but something that it started has not. */
  endedAt?: number;
  exitCode?: number;
  /** After exit 0 its stdout alone, which a repeat hands back; otherwise all that it printed. */
  outputBlob?: string;
  /** The blob holds only the end. */
  outputCut?: boolean;
  /** Readbacks that could not tell. */
  unknowns?: number;
  /** A readback or a person said that it did not happen. */
  absent?: boolean;
}

/** What was seen of overdue effects' attempts, by key. One that is missing may be alive. */
export type Lingering = ReadonlyMap<string, "alive" | "unseen" | "ended">;

/** What a goal spent in one short slice of its window; `at` is the slice's latest charge. */
export interface Spend extends Usage {
  id: string;
  goal: string;
  at: number;
  slots: number;
}

export interface Note {
  id: string;
  goal?: string;
  text: string;
  at: number;
  by: string;
  byPerson?: boolean;
}

/** A workflow's own record. It is never live, so a command has to name it in its need. */
export interface Fact {
  id: string;
  goal: string;
  kind: string;
  version: number;
  at: number;
  by: string;
  data: unknown;
}

/** Who gives a command. All of it is self-declared. */
export interface Actor {
  id: string;
  person: boolean;
  machine: string;
  /** Set when the store is shared, since every clone calls its own root ".". */
  clone?: string;
  workspace: string;
  session?: string;
  /** It runs inside an agent host. */
  hosted?: boolean;
  /** The hosts that it would use, as a turn names them. It waits only while all are held. Without the list, any hold counts. */
  hosts?: string[];
  /** The turn that the caller named. */
  turn?: string;
  /** Set for a runner and its worker: the claim that opened that turn, as `claimOf` gives it. */
  claim?: string;
  capabilities?: string[];
  /** Set by a front end that runs outside its caller's sandbox: the commands that the caller may have loopx run. */
  allowed?: string[];
  /** The caller is inside a sandbox. The runner says so, not the caller. */
  sandboxed?: boolean;
}

/** The caller's workspace as it was just before the command. */
export interface Checkout {
  revision: string;
  head?: string;
  /** No file differs from `head`. */
  clean: boolean;
  /** The keys of the awaited sources that it holds. Absent when nobody looked. */
  sources?: ReadonlySet<string>;
}
