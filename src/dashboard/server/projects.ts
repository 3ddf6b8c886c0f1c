// The projects that the page may name, and a session for each that is in use.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { closeSession, openSession, type Session } from "../../operations/core/session.js";
import { knownProjects } from "../../operations/project/projects.js";
import { withoutStore } from "../../system/caller.js";
import { EXIT, LoopxError } from "../../system/errors.js";
import type { Overview } from "../api.js";

/** How long a session is reused. It is then closed, so that a project nobody looks at holds no memory or connection. */
const KEEP_MS = 60_000;

export type WithSession = <T>(work: (session: Session) => Promise<T>) => Promise<T>;

interface Opened {
  session: Session;
  users: number;
}

export class Projects {
  private readonly opened = new Map<string, Opened>();
  private readonly working = new Set<Promise<unknown>>();

  constructor(private readonly home: Session) {}

  list(): Overview["projects"] {
    const roots = new Set([this.home.project.root, ...knownProjects(this.home.env)]);
    return [...roots].map((root) => ({ root, name: basename(root) }));
  }

  /** Without a root, the project in which the dashboard was started. */
  select(root: string | undefined, goal: string | undefined): WithSession {
    const { home } = this;
    const chosen = root ?? home.project.root;
    const isHome = chosen === home.project.root;
    if (isHome ? !existsSync(chosen) : !this.list().some((project) => project.root === chosen)) {
      const message = "That project was deleted or moved, or is not one of your loopx projects.";
      throw new LoopxError("unknown_project", message, { exitCode: EXIT.usage });
    }
    return (work) => {
      const done = this.use(chosen, (session) =>
        work({ ...session, goalId: goal ?? (isHome ? home.goalId : undefined) }),
      );
      this.working.add(done);
      return done.finally(() => this.working.delete(done));
    };
  }

  /** Waits for the requests in progress, so that no process of theirs outlives the dashboard. */
  async close(): Promise<void> {
    await Promise.allSettled(this.working);
    await Promise.all([...this.opened].map(([root, entry]) => this.retire(root, entry)));
  }

  private async use<T>(root: string, work: (session: Session) => Promise<T>): Promise<T> {
    const entry = this.opened.get(root) ?? this.open(root);
    entry.users++;
    try {
      return await work(entry.session);
    } catch (error) {
      // The state may have been moved or restored, which only a new session sees.
      if (!(error instanceof LoopxError) || error.exitCode === EXIT.failure) await this.retire(root, entry);
      throw error;
    } finally {
      if (--entry.users === 0 && this.opened.get(root) !== entry) await closeSession(entry.session);
    }
  }

  private open(root: string): Opened {
    const { project, cwd, env, actor, log, signal } = this.home;
    // The environment variables that name a store apply only to the project in which the dashboard was started.
    const place = root === project.root ? { cwd, env } : { cwd: root, env: withoutStore(env) };
    const session = openSession({ ...place, project: root, log }, this.home.workflows);
    const caller = { ...actor, workspace: session.actor.workspace, turn: undefined };
    const entry = { session: { ...session, actor: caller, signal }, users: 0 };
    this.opened.set(root, entry);
    setTimeout(() => this.retire(root, entry).catch(() => {}), KEEP_MS).unref();
    return entry;
  }

  private async retire(root: string, entry: Opened): Promise<void> {
    if (this.opened.get(root) !== entry) return;
    this.opened.delete(root);
    if (entry.users === 0) await closeSession(entry.session);
  }
}
