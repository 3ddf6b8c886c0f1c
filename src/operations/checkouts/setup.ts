// Setting a worktree up: the ignored files that `.worktreeinclude` lists, then the set-up command.
// Set-up is repeated whenever one of its inputs has changed, so a worktree's dependencies match its files.
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Goal, GoalBranch } from "../../kernel/model.js";
import { brief } from "../../kernel/words.js";
import { sha256 } from "../../system/digest.js";
import { LoopxError, unlessMissing } from "../../system/errors.js";
import { git, type Place } from "../../system/git.js";
import { installCommand, installInputs } from "../../system/install.js";
import { staysIn } from "../../system/paths.js";
import { STATE_FOLDER } from "../../system/project.js";
import { inert } from "../../system/text.js";
import { indexOf, isAmong, pathsFrom, resetTo, untrackedIn } from "../../system/worktree.js";
import type { Session } from "../core/session.js";
import { interruption, keptOutput, runCommand } from "../core/shell.js";

const INCLUDE_FILE = ".worktreeinclude";
const OUTPUT_CHARS = 1500;

/** An untracked folder in which set-up made more files than this belongs to set-up as a whole. */
const MANY_FILES = 100;

export type GoalOnBranch = Goal & { branch: GoalBranch };

/** A command that failed in a worktree, for a worker to mend. */
export interface Rejection {
  command: string;
  /** Its exit code, or how else it ended. */
  how: string;
  /** The end of its output, masked. */
  output: string;
}

/** Runs a command at a worktree's root, and gives its failure if it fails. */
export async function rejectionOf(
  there: Session,
  goal: Goal,
  command: string | string[],
): Promise<Rejection | undefined> {
  const ran = await runCommand(there, command, { within: { goal }, timeoutMs: DEFAULTS.checkTimeoutMs, echo: true });
  if (ran.ending === "aborted") throw interruption(there);
  if (ran.exitCode === 0) return undefined;
  return {
    command: typeof command === "string" ? command : (command[0] as string),
    how: ran.exitCode === undefined ? ran.ending.replace("_", " ") : `exit ${ran.exitCode}`,
    output: (await keptOutput(there, ran.output, OUTPUT_CHARS)).trim(),
  };
}

export function setupFailed({ sandbox }: Goal, root: string, { command, how }: Rejection): LoopxError {
  const confined = sandbox
    ? " It ran in the sandbox, where --allow-write PATH, --allow-read PATH and --allow-env NAME give it more."
    : "";
  return new LoopxError(
    "setup_failed",
    `The set-up command "${command}" failed in ${root} (${how}). Mend the cause, or name another command with --setup.${confined}`,
  );
}

/** The stamp of the inputs that a worktree was last set up with, or "-", then the paths that this made. */
function recordOf(root: string): string[] {
  return pathsFrom(unlessMissing(() => readFileSync(`${root}.setup`, "utf8")) ?? "");
}

const record = (root: string, stamp: string, made: string[]): void =>
  writeFileSync(`${root}.setup`, [stamp, ...made].join("\0"));

/** In the record, this ending marks a folder that set-up made, but whose files are not all its own. */
const FOLDER = "/.";

/** What set-up made is nobody's work, so it is neither committed nor cleaned away. */
export function madeBySetup(root: string): string[] {
  return recordOf(root)
    .slice(1)
    .filter((path) => !path.endsWith(FOLDER));
}

const included = new WeakMap<object, string[]>();

/** The files of the person's checkout that git ignores and `.worktreeinclude` lists. A command looks for them once. */
function includedFiles({ project, env, connection }: Session): string[] {
  if (!existsSync(join(project.root, INCLUDE_FILE))) return [];
  if (!included.has(connection)) {
    const others = (...flags: string[]): string[] =>
      pathsFrom(git({ root: project.root, env }, ["ls-files", "-z", "--others", ...flags]));
    const unignored = new Set(others("--exclude-standard"));
    const listed = others("--ignored", `--exclude-from=${join(project.root, INCLUDE_FILE)}`);
    included.set(
      connection,
      listed.filter((path) => !unignored.has(path) && !path.startsWith(`${STATE_FOLDER}/`)),
    );
  }
  return included.get(connection) as string[];
}

/** A lock file that git ignores is left over from some turn, and nothing keeps it in step with the commits. */
function commandFor(root: string, { setup, followsProject }: GoalBranch, tracked?: Set<string>): string | undefined {
  return setup ?? (followsProject ? installCommand(root, tracked) : undefined);
}

export function setupCommand(there: Session, branch: GoalBranch): string | undefined {
  return setupInputs(there, there.project.workspace, branch).command;
}

interface Inputs {
  command?: string;
  copies: string[];
  tracked: Set<string>;
  /** Equal for two states of a worktree that need the same set-up. Empty if it needs none. */
  stamp: string;
}

function setupInputs(session: Session, root: string, branch: GoalBranch): Inputs {
  const listed = includedFiles(session);
  if (!commandFor(root, branch) && listed.length === 0) return { copies: [], tracked: new Set(), stamp: "" };
  const index = indexOf({ root, env: session.env });
  const tracked = new Set(index.map(({ path }) => path));
  const command = commandFor(root, branch, tracked);
  const times = listed.flatMap((path) => {
    const stats = lstatSync(join(session.project.root, path), { throwIfNoEntry: false });
    return stats && !tracked.has(path) ? { path, at: stats.mtimeMs } : [];
  });
  const locks = command && installInputs(index);
  return {
    command,
    copies: times.map(({ path }) => path),
    tracked,
    stamp: sha256(JSON.stringify([command, locks, times])),
  };
}

/** A worker that changed a lock file has probably installed by it, so the last set-up holds for no commit any more. */
export function forgetSetupIfOutdated(session: Session, root: string, branch: GoalBranch): void {
  const [stamp, ...made] = recordOf(root);
  if (stamp && stamp !== setupInputs(session, root, branch).stamp) record(root, "-", made);
}

/** Names files one by one, so that what a worker later adds beside them is still work. */
function madeSince(place: Place, before: Set<string>): string[] {
  const made = untrackedIn(place).filter((path) => !before.has(path));
  const folders = pathsFrom(git(place, ["ls-files", "-z", "--others", "--exclude-standard", "--directory"]));
  const whole = folders.filter((folder) => made.filter((path) => path.startsWith(folder)).length > MANY_FILES);
  const owned = [...whole, ...made.filter((path) => !isAmong(path, whole))];
  const below = (folder: string): string[] =>
    isAmong(folder, owned) || before.has(folder)
      ? []
      : readdirSync(join(place.root, folder), { withFileTypes: true })
          .flatMap((entry) => (entry.isDirectory() ? below(`${folder}${entry.name}/`) : []))
          .concat(folder.slice(0, -1) + FOLDER);
  return [...owned, ...folders.filter((path) => path.endsWith("/")).flatMap(below)];
}

/** Git knows no empty folder, and cleans each away. */
function remakeFolders(root: string): void {
  for (const path of recordOf(root))
    if (path.endsWith(FOLDER) && !existsSync(join(root, path)) && staysIn(root, path))
      mkdirSync(join(root, path), { recursive: true });
}

/** Sets up a worktree whose files are all committed, unless it is set up for them already. */
export async function setUp(there: Session, goal: GoalOnBranch): Promise<Rejection | undefined> {
  const { workspace: root, root: checkout } = there.project;
  const place = { root, env: there.env };
  const { command, copies, tracked, stamp } = setupInputs(there, root, goal.branch);
  const [ranWith = ""] = recordOf(root);
  const made = madeBySetup(root);
  const isThere = (path: string): boolean =>
    !tracked.has(path) && lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined;
  if (ranWith === stamp && made.every(isThere)) {
    remakeFolders(root);
    return undefined;
  }
  // A command such as "mkdir data" works only once, so each run starts without what the last one made.
  for (const path of made.filter((each) => staysIn(root, each)))
    rmSync(join(root, path), { recursive: true, force: true });
  rmSync(`${root}.setup`, { force: true });
  resetTo(place, "HEAD", []);
  if (!stamp) return undefined;
  const before = new Set(untrackedIn(place).filter((path) => !copies.includes(path)));
  for (const path of copies.filter((each) => staysIn(root, each)))
    cpSync(join(checkout, path), join(root, path), { recursive: true });
  if (command) there.log(`set-up: ${inert(brief(command, 200))}\n`);
  let outcome = "-";
  try {
    const rejection = command ? await rejectionOf(there, goal, command) : undefined;
    if (!rejection) outcome = stamp;
    return rejection;
  } finally {
    record(root, outcome, madeSince(place, before));
    cleanUp(place);
  }
}

/** Leaves the files of HEAD, those that git ignores, and what set-up made. */
export function cleanUp(place: Place): void {
  resetTo(place, "HEAD", madeBySetup(place.root));
  remakeFolders(place.root);
}
