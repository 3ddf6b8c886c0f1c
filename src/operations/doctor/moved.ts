// What still points at the old place after a project's folder was moved. No finding makes doctor fail.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Board } from "../../kernel/todo/board.js";
import { listed } from "../../kernel/words.js";
import { compareCopy, moveCopy, recoveryFolder } from "../../store/file/recovery.js";
import { STATE_FOLDER } from "../../system/project.js";
import { shellWord } from "../../system/text.js";
import { userFolder, userPath } from "../../system/user-state.js";
import { remoteOf, type Session } from "../core/session.js";
import { rememberProject } from "../project/projects.js";
import { type Finding, finding } from "./finding.js";

/** These files lie outside the project, so one that cannot be read is skipped without an error. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const textOf = (file: string): string | undefined => orNothing(() => readFileSync(file, "utf8").trimEnd());
const filesIn = (folder: string): string[] =>
  (orNothing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));

/** The user's known projects that are gone, and whose recovery copy is the start of this one's journal. */
function formerRoots(session: Session): string[] {
  const { project, env } = session;
  const known = userFolder("projects", env);
  if (!known || remoteOf(session)) return [];
  return filesIn(known).flatMap((file) => {
    const root = textOf(file);
    if (!root || existsSync(join(root, STATE_FOLDER))) return [];
    return compareCopy(project.stateDir, recoveryFolder(root, env) as string) === "follows" ? root : [];
  });
}

function moveFinding({ env }: Session, root: string): Finding {
  const had = (part: "notify" | "extensions"): boolean => existsSync(userPath(part, { root, env }) as string);
  const message = [
    `The project was moved here from ${root}.`,
    had("notify") && "Its notifications are not sent from here.",
    had("extensions") && "Its extensions have to be added again.",
    'An entry from "loopx schedule" still names that path: replace it, if you have one.',
  ]
    .filter(Boolean)
    .join(" ");
  return finding("moved", "warn", message, "loopx doctor --fix");
}

/** Git links a worktree and its repository by absolute paths, in both directions. */
function cutOffWorktrees(root: string, former: string[]): string[] {
  return filesIn(join(root, ".git", "worktrees")).flatMap((record) => {
    const noted = resolve(record, textOf(join(record, "gitdir")) ?? "gone");
    const relocated = former.flatMap((old) => (noted.startsWith(join(old, "/")) ? root + noted.slice(old.length) : []));
    const link = [noted, ...relocated].find((file) => existsSync(file));
    const target = link && textOf(link)?.replace("gitdir:", "").trim();
    return target && !existsSync(resolve(dirname(link), target)) ? dirname(link) : [];
  });
}

export function movedFindings(session: Session, board: Board): Finding[] {
  const { root } = session.project;
  const former = formerRoots(session);
  const found = former.map((old) => moveFinding(session, old));
  const worktrees = cutOffWorktrees(root, former);
  if (worktrees.length > 0) {
    const message = `These worktrees have lost their link to the repository: ${listed(worktrees)}.`;
    found.push(finding("worktrees", "warn", message, `git worktree repair ${worktrees.map(shellWord).join(" ")}`));
  }
  // On a shared store, the checkout may be in another clone.
  const homeless = board.unfinished.filter(
    ({ workspace }) => workspace && session.actor.clone === undefined && !existsSync(resolve(root, workspace)),
  );
  if (homeless[0]) {
    const names = listed(homeless.map(({ id, workspace }) => `${id} (${workspace})`));
    const message = `Nobody can take these todos, since their checkout is not where it was: ${names}.`;
    const { id, origin } = homeless[0];
    const hint = origin === "undo" ? `loopx todo why ${id}` : `loopx todo edit ${id} --workspace DIR`;
    found.push(finding("workspaces", "warn", message, hint));
  }
  return found;
}

/** Brings along what the user's state folder keeps under the project's old path. */
export async function followMove(session: Session): Promise<Finding | undefined> {
  const { project, env } = session;
  const former = formerRoots(session);
  if (former.length === 0) return undefined;
  if (session.dryRun) return finding("fix", "ok", `Would follow the move from ${listed(former)}.`);
  const targets = userPath("notify", { root: project.root, env }) as string;
  const said = [`Followed the move from ${listed(former)}.`];
  for (const root of former) {
    const old = userPath("notify", { root, env }) as string;
    if (existsSync(old) && existsSync(targets)) said.push(`The earlier notification targets stay in ${old}.`);
    else if (existsSync(old)) {
      renameSync(old, targets);
      said.push("Notifications are sent again.");
    }
    moveCopy(project.stateDir, recoveryFolder(root, env) as string, recoveryFolder(project.root, env) as string);
    const mirror = userPath("checkpoints", { root, env }) as string;
    // It loads the code that starts programs, which is too slow for a doctor that only looks.
    const { shareObjects } = await import("../../system/checkpoints/mirror.js");
    shareObjects(mirror, userPath("checkpoints", { root: project.root, env }) as string);
    rmSync(mirror, { recursive: true, force: true });
    rmSync(userPath("projects", { root, env }) as string, { force: true });
  }
  await rememberProject(project.root, env);
  return finding("fix", "ok", `${said.join(" ")} A scheduler's entry is yours to replace.`);
}
