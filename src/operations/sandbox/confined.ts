// Running a program in a goal's sandbox. The worker, its checks, its probes, set-up and commit hooks all come through here.
import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Host } from "../../hosts/host.js";
import type { Goal } from "../../kernel/model.js";
import { listed } from "../../kernel/words.js";
import type { Environment } from "../../system/caller.js";
import { bestEffort, unlessMissing } from "../../system/errors.js";
import { GUARD_VARIABLE, guardRecordOf, lentFolderOf, lentLinkOf } from "../../system/git-guard.js";
import { isWithin, staysIn } from "../../system/paths.js";
import { isOn } from "../../system/platform/platform.js";
import { type ProcessOptions, type ProcessResult, runProcess } from "../../system/process.js";
import { replaceFile } from "../../system/replace-file.js";
import { cachesIn } from "../../system/sandbox/caches.js";
import { npmSettingsOf, npmWithoutSignIn, secretNames, without } from "../../system/sandbox/credentials.js";
import { guardFor, type Repository, readRepository } from "../../system/sandbox/guard.js";
import { allow, type Policy, type Rule } from "../../system/sandbox/policy.js";
import { lendRepository, takeCommits } from "../../system/sandbox/repository.js";
import { confinement, noSandbox, whyNoSandbox } from "../../system/sandbox/sandbox.js";
import { fillStandIn } from "../../system/sandbox/stand-in.js";
import { tempIn, withTurnFolder } from "../../system/sandbox/turn-folder.js";
import { setAside } from "../../system/set-aside.js";
import { requireUserPath } from "../../system/user-state.js";
import { isOwnWorktree } from "../../system/worktree.js";
import { placeOf, type Session, warn } from "../core/session.js";
import { ownPrograms, protectedPaths, settingsIn } from "./read-only.js";
import { hiddenCheckFiles, ownSecrets, personsSecrets } from "./secrets.js";

export interface Confined {
  goal: Goal;
  /** It gets the sign-in and the settings of this host. */
  host?: Host;
  /** Its turn folder, if the caller has made one. */
  folder?: string;
  /** The workspace is not the worker's, and may only be read. */
  readOnly?: boolean;
  /** It is the goal's hidden check, which alone may read the files that it names. */
  isHiddenCheck?: boolean;
}

/** What a command has learnt of a workspace. No worker can change a repository's settings, so they are read once. */
const known = new WeakMap<object, Map<string, { repository?: Repository; guard: string }>>();

async function learn(session: Session): Promise<{ repository?: Repository; guard: string }> {
  const { env, connection } = session;
  const place = placeOf(session);
  const byRoot = known.get(connection) ?? new Map();
  known.set(connection, byRoot);
  const isOwn = isOwnWorktree(place.root);
  // A worktree that was removed and made again has lost its guard, and may have another git folder.
  if (!byRoot.has(place.root) || (isOwn && !existsSync(guardRecordOf(place.root)))) {
    const repository = readRepository(place);
    const secrets = [...ownSecrets(session), ...(await personsSecrets(session, secretNames(env)))];
    // The guard can open only a folder that exists, and it has to read the commits that will be made in this one.
    if (isOwn) mkdirSync(lentFolderOf(place.root), { recursive: true });
    const guard = JSON.stringify(guardFor(place, repository, allow("none", secrets)));
    if (isOwn) await replaceFile(guardRecordOf(place.root), guard);
    byRoot.set(place.root, { repository, guard });
  }
  return byRoot.get(place.root);
}

/** Sees to it that git starts nothing that a worker left in the workspace. In the person's own checkout, that holds for the session that it gives. */
export async function guarded(session: Session): Promise<Session> {
  return { ...session, env: { ...session.env, [GUARD_VARIABLE]: (await learn(session)).guard } };
}

/** Has the worktree follow the commits that were made in its sandbox. */
export async function takeWorkersCommits(session: Session): Promise<void> {
  const { workspace: root } = session.project;
  const { repository } = await learn(session);
  if (repository && isOwnWorktree(root)) takeCommits({ root, env: session.env }, repository.gitDir);
}

/** A path that does not exist cannot be made read-only. So settings that a program has created are moved away. */
function watchForSettings(session: Session, paths: string[]): () => void {
  const { workspace: root } = session.project;
  const isThere = (path: string): boolean => unlessMissing(() => lstatSync(path)) !== undefined;
  // What lies behind a link may be the person's own, so the link itself is moved.
  const upToLink = (path: string): string => (staysIn(root, path) ? path : upToLink(dirname(path)));
  const absent = paths.filter((path) => !isThere(path));
  return () => {
    const made = [...new Set(absent.filter(isThere).map((path) => upToLink(relative(root, path))))];
    if (made.length === 0) return;
    const kept = setAside({ root, env: session.env }, made);
    warn(session, `${listed(made)} would run with your rights later, so it was moved from your checkout to ${kept}.`);
  };
}

/** The rules and the environment for one program, and what has to be done when it has ended. */
async function arrange(
  session: Session,
  { goal, host, readOnly, isHiddenCheck }: Confined,
  folder: string,
  { root: cwd, env: given }: ProcessOptions,
): Promise<{ policy: Policy; env: Environment; afterwards: (() => void)[] }> {
  const { root: projectRoot, workspace } = session.project;
  const { write = [], read = [], env: allowedNames = [] } = goal.sandbox ?? {};
  const { repository } = await learn(session);
  const lends = repository !== undefined && isOwnWorktree(workspace);
  if (lends) lendRepository({ root: workspace, env: session.env }, repository.gitDir);
  const own = ownSecrets(session);
  const isOpen = (path: string): boolean => !own.some((secret) => isWithin(secret, path));
  const writable = [...write, ...(goal.granted?.write ?? [])].filter(isOpen);
  // Only a path that exists can be made writable.
  for (const path of writable) if (!existsSync(path)) await bestEffort(() => mkdirSync(path, { recursive: true }));
  const settings = lends || readOnly ? [] : settingsIn(session, repository).filter((path) => !writable.includes(path));

  const home = (await host?.loadHome?.())?.(given);
  const standIn = join(folder, "host");
  const dropped = secretNames(given).filter((name) => !allowedNames.includes(name) && !home?.needs(name));
  const caches = requireUserPath("caches", { root: projectRoot, env: session.env });
  const npmSettings = npmSettingsOf(given);
  const env = {
    ...without(given, dropped, allowedNames),
    ...cachesIn(caches, { root: cwd, env: given }),
    ...(![...read, ...write].includes(npmSettings) && npmWithoutSignIn(given, folder)),
    ...Object.fromEntries(["TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"].map((name) => [name, tempIn(folder)])),
    ...home?.variables(standIn),
    [GUARD_VARIABLE]: undefined,
  };
  const rules: Rule[] = [
    // An approval follows from what a worker printed, so it never uncovers a credential as a flag can.
    ...allow("write", writable),
    ...allow("none", [npmSettings, ...(await personsSecrets(session, dropped))]),
    ...allow("none", isHiddenCheck ? [] : hiddenCheckFiles(session, goal)),
    ...allow("read", [projectRoot, ...read.filter(isOpen)]),
    ...allow(readOnly ? "read" : "write", [workspace, cwd]),
    ...allow("write", [folder, caches, lends && lentFolderOf(workspace), ...(home?.signIn ?? [])]),
    ...allow("write", write.filter(isOpen)),
    ...allow("read", [repository?.common, ...settings, ...protectedPaths(session, goal), ...ownPrograms(session)]),
    ...allow("none", own),
  ];
  const swap = lends ? { path: join(workspace, ".git"), replacement: lentLinkOf(workspace) } : undefined;
  return {
    policy: { rules, pinned: settings, temp: tempIn(folder), swap, keychain: home !== undefined },
    env,
    afterwards: [watchForSettings(session, settings), ...(home ? [fillStandIn(standIn, home)] : [])],
  };
}

/** As `runProcess`, in the sandbox. All that the program started ends with it. */
export async function runConfined(
  session: Session,
  confined: Confined,
  command: string | readonly string[],
  options: ProcessOptions,
): Promise<ProcessResult> {
  const { folder } = confined;
  if (!folder) return withTurnFolder((made) => runConfined(session, { ...confined, folder: made }, command, options));
  const { policy, env, afterwards } = await arrange(session, confined, folder, options);
  const argv = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  const place = { root: session.project.workspace, env };
  const { prefix, enter } = confinement(place, policy, [options.root, process.execPath, __dirname, ...argv]);
  const leave = enter();
  const ran = await runProcess([...prefix, ...argv], {
    ...options,
    env,
    isWrapped: isOn("linux"),
  }).finally(leave);
  // The tool exits as the program would, so its own failure must not pass for the program's.
  const reason = ran.exitCode && /^(bwrap|sandbox-exec): /.test(ran.output) && (await whyNoSandbox(place));
  if (reason) throw noSandbox(reason);
  for (const step of afterwards) step();
  await takeWorkersCommits(session);
  return ran;
}
