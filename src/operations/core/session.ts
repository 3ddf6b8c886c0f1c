// What every operation works in: a project, a caller, and somewhere to report progress.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { identify } from "../../hosts/identity.js";
import type { Actor } from "../../kernel/model.js";
import { FileStore } from "../../store/file/store.js";
import type { Remote } from "../../store/postgres/remote.js";
import { makeIgnoredFolder, STORE_FILE, selectRemote } from "../../store/selection.js";
import type { Store } from "../../store/store.js";
import type { Environment } from "../../system/caller.js";
import { cloneOf } from "../../system/clone.js";
import { bestEffort, LoopxError, usageError } from "../../system/errors.js";
import type { Place } from "../../system/git.js";
import { withPlainPath } from "../../system/platform/platform.js";
import { holdsState, locateProject, type Project, portablePath, UNDOING_FOLDER } from "../../system/project.js";
import type { Inside } from "../../system/sandbox/relay.js";
import { INSIDE_VARIABLE, RUNNER_VARIABLE } from "../../system/sandbox/relay.js";
import { inert } from "../../system/text.js";
import { firstStep } from "./first-step.js";
import { isName } from "./names.js";
import type { WorkflowHooks } from "./workflow.js";

export interface SessionOptions {
  /** The project's folder. By default `LOOPX_PROJECT`, else the nearest one at or above `cwd`. */
  project?: string;
  cwd?: string;
  /** Names the caller and reaches checks and workers. By default the process's own. */
  env?: Environment;
  agentId?: string;
  goalId?: string;
  /** The turn that the caller holds. It can then touch no other. */
  turn?: string;
  /** Capabilities that the agent has for now, beside those it registered. */
  capabilities?: string[];
  /** Decide, but write nothing and run nothing. */
  dryRun?: boolean;
  /** Ends a running check, probe, effect or worker. */
  signal?: AbortSignal;
  /** Receives progress, warnings, and the output of checks and workers. */
  log?: (text: string) => void;
}

export interface Session {
  readonly project: Project;
  readonly actor: Actor;
  readonly cwd: string;
  readonly env: Environment;
  readonly goalId?: string;
  readonly dryRun: boolean;
  /** A function, so that a front end installs its signal handlers only when something slow runs. */
  readonly signal: () => AbortSignal | undefined;
  readonly log: (text: string) => void;
  /** Collects warnings too, for a front end whose user does not see the log. */
  readonly warnings?: string[];
  /** @internal Set when the caller is in a sandbox, and the runner has passed its command on. */
  readonly inside?: Inside;
  /** The workflows that the front end offers. */
  readonly workflows: readonly WorkflowHooks<Session>[];
  /** Shared by sessions that derive from one another. Empty until the store is first used. */
  readonly connection: { store?: Store };
}

/** The runner's environment names the project, the agent and the turn. What the caller says of these counts for nothing. */
function openForSandbox(options: SessionOptions, given: Environment, workflows: Session["workflows"]): Session {
  const { [INSIDE_VARIABLE]: text, ...env } = given;
  const inside: Inside = JSON.parse(text as string);
  const { workspace } = inside;
  const named = { project: undefined, agentId: undefined, turn: undefined, cwd: env.LOOPX_PROJECT, env };
  const session = openSession({ ...options, ...named }, workflows);
  return {
    ...session,
    inside,
    cwd: inside.cwd,
    project: { ...session.project, workspace },
    actor: { ...session.actor, workspace: portablePath(session.project.root, workspace), sandboxed: true },
  };
}

export function openSession(options: SessionOptions, workflows: Session["workflows"]): Session {
  const { cwd = process.cwd() } = options;
  const env = withPlainPath(options.env ?? process.env);
  if (env[INSIDE_VARIABLE]) return openForSandbox(options, env, workflows);
  const setting = (given: string | undefined, flag: string, variable: string): string | undefined => {
    if (given?.trim() === "") throw usageError(`${flag} is empty.`);
    return given ?? (env[variable] || undefined);
  };
  const project = locateProject(cwd, setting(options.project, "--project", "LOOPX_PROJECT"));
  const declared = setting(options.agentId, "--agent-id", "LOOPX_AGENT");
  if (declared !== undefined && !isName(declared))
    throw usageError("An agent's id is one line of at most 128 characters.");
  // This avoids `remoteOf`, which throws on a wrong setting. The commands that mend the setting still have to run.
  const isShared = Boolean(env.LOOPX_STORE) || existsSync(join(project.stateDir, STORE_FILE));
  const actor: Actor = {
    ...identify(env, declared),
    clone: isShared ? cloneOf(project.root, env) : undefined,
    workspace: portablePath(project.root, project.workspace),
    turn: setting(options.turn, "--turn", "LOOPX_TURN"),
    claim: env.LOOPX_PROJECT === project.root ? env.LOOPX_CLAIM : undefined,
    capabilities: options.capabilities,
  };
  return {
    project,
    actor,
    cwd,
    env,
    goalId: setting(options.goalId, "--goal-id", "LOOPX_GOAL"),
    dryRun: options.dryRun ?? false,
    signal: () => options.signal,
    log: options.log ?? (() => {}),
    workflows,
    connection: {},
  };
}

/** A caller in a sandbox stays its turn's agent. */
export function actingAs(session: Session, actor: Partial<Actor>): Session {
  const { sandboxed, id, person, turn } = session.actor;
  return { ...session, actor: { ...session.actor, ...actor, ...(sandboxed && { id, person, turn }) } };
}

/** The database that holds the project, if one does. Its URL may hold a password. */
export function remoteOf({ project, env }: Pick<Session, "project" | "env">): Remote | undefined {
  return selectRemote(project.stateDir, env);
}

/** A project that names a database counts as connected, so that nothing falls back to local state. */
export function isConnected(session: Session): boolean {
  const { project, connection, env } = session;
  // Another caller may have connected the project since this session was opened.
  return project.connected || connection.store !== undefined || Boolean(env.LOOPX_STORE) || holdsState(project.root);
}

/** The project's file store, with its recovery copy. */
export function openStore({ project: { root, stateDir }, env }: Session): Store {
  return new FileStore(stateDir, { root, env });
}

/** Stands in for a project that a dry run would create. */
export async function emptyStore(): Promise<Store> {
  return new (await import("../../store/memory.js")).MemoryStore();
}

/** The recovery copy's folder, if there is a copy. */
export async function recoveryCopyOf({ project, env }: Session): Promise<string | undefined> {
  const { hasCopy, recoveryFolder } = await import("../../store/file/recovery.js");
  const folder = recoveryFolder(project.root, env);
  return folder && hasCopy(folder) ? folder : undefined;
}

/**
 * Throws if the journal has lost its latest commits. The rest would still read as a valid history, and be copied as if
 * it were whole.
 */
export async function refuseIfShortened(session: Session, store: Store): Promise<void> {
  await store.read();
  if (store instanceof FileStore)
    (await import("../../store/file/recovery.js")).refuseIfCut(store.dir, await recoveryCopyOf(session));
}

/** Throws if the journal in a folder was sealed by a move. */
export async function refuseIfMoved(folder: string | undefined): Promise<void> {
  const address = folder && (await import("../../store/file/moved.js")).sealOf(folder);
  if (address) throw (await import("../../store/address.js")).storeMoved(address);
}

/** For a project that is not connected: throws if it once was, and can be brought back. */
export async function refuseIfDeleted(session: Session): Promise<void> {
  const copy = await recoveryCopyOf(session);
  if (!copy) return;
  await refuseIfMoved(copy);
  const { stateDir } = session.project;
  const message = `${existsSync(stateDir) ? "The state in " : ""}${stateDir} is gone, but a recovery copy is in ${copy}. A person can bring it back with "loopx restore", or start empty with "loopx connect --fresh".`;
  throw new LoopxError("not_connected", message, { hint: "loopx restore" });
}

/** This is checked only when the project is not connected, so that ordinary commands do not pay for it. */
export function pointerToImport({ project }: Session): string | undefined {
  if (!existsSync(join(project.stateDir, "registry.json"))) return undefined;
  return `${project.root} holds a project of the Python LoopX. "loopx import" brings its goals, todos and gates here, and leaves its files as they are.`;
}

async function openRemote({ project, env, dryRun }: Session, remote: Remote): Promise<Store> {
  const { PostgresStore } = await import("../../store/postgres/store.js");
  // Caches and logs still go to the state folder, which a fresh checkout lacks.
  if (!dryRun) await bestEffort(() => makeIgnoredFolder(project.stateDir));
  return new PostgresStore(remote, env);
}

export async function storeOf(session: Session): Promise<Store> {
  if (!isConnected(session)) {
    if (session.env[RUNNER_VARIABLE] && session.env.LOOPX_PROJECT === session.project.root)
      throw new LoopxError(
        "sandboxed",
        'Inside a sandbox only the "loopx" command reaches the state, and not the library.',
      );
    await refuseIfDeleted(session);
    const pointer = pointerToImport(session);
    if (pointer) throw new LoopxError("not_connected", pointer, { hint: "loopx import" });
    const message = `There is no loopx project at or above ${session.project.root}. Starting a goal or applying a plan creates one.`;
    throw new LoopxError("not_connected", message, { hint: firstStep(session.project) });
  }
  const { connection, project, env } = session;
  if (!connection.store) {
    const remote = remoteOf(session);
    const store = remote ? await openRemote(session, remote) : openStore(session);
    // A call beside this one may have opened a store meanwhile. Neither connects before it is used.
    connection.store ??= store;
  }
  const { store } = connection;
  // A reader in a sandbox may not be able to finish an undo, and leaves it to the next command.
  if (!session.dryRun && existsSync(join(project.stateDir, UNDOING_FOLDER)))
    await bestEffort(async () => (await import("../checkpoints/pending.js")).finishUndos(project, env, store));
  return store;
}

export async function closeSession(session: Session): Promise<void> {
  await session.connection.store?.close();
}

export function warn(session: Session, message: string): void {
  session.warnings?.push(message);
  session.log(`warning: ${inert(message)}\n`);
}

/** Where git and other programs run for this session: in its workspace, with its variables. */
export function placeOf({ project, env }: Session): Place {
  return { root: project.workspace, env };
}
