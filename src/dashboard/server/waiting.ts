// How many things wait for a person in each goal of each project, for the pickers.
import { setTimeout as sleep } from "node:timers/promises";
import type { Session } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { runRecords } from "../../operations/status/runs.js";
import { goalsInView, waitingIn } from "../../operations/status/status.js";
import type { ProjectList } from "../api.js";
import { holdupsIn } from "./holdups.js";
import type { Projects } from "./projects.js";

/** How long the count of a project that is not shown is reused. */
const KEEP_MS = 10_000;
/** A store that does not answer holds the list back for no longer than this. */
const PATIENCE_MS = 3000;

type Counts = ProjectList["projects"][number]["waiting"];

async function countIn(session: Session): Promise<Counts> {
  const board = await lookAt(session);
  const goals = goalsInView({ ...session, goalId: undefined }, board);
  const runs = runRecords(session);
  const counts = new Map<string, number>();
  for (const { goal_id } of [...waitingIn(board, goals, runs), ...holdupsIn(session, board, goals, runs)])
    counts.set(goal_id, (counts.get(goal_id) ?? 0) + 1);
  return [...counts].map(([goal_id, count]) => ({ goal_id, count }));
}

export class Waiting {
  private readonly counted = new Map<string, { at: number; counts: Promise<Counts> }>();

  constructor(private readonly projects: Projects) {}

  /** `shown` is always counted anew. Without it, that is the first project. */
  async list(shown: string | undefined): Promise<ProjectList> {
    const all = this.projects.list();
    const listed = all.map(async (project) => {
      const counts = this.count(project.root, project.root === (shown ?? all[0]?.root));
      return { ...project, waiting: await Promise.race([counts, sleep(PATIENCE_MS, null, { ref: false })]) };
    });
    return { projects: await Promise.all(listed) };
  }

  private count(root: string, anew: boolean): Promise<Counts> {
    const kept = this.counted.get(root);
    if (kept && !anew && performance.now() - kept.at < KEEP_MS) return kept.counts;
    const read = async (): Promise<Counts> => this.projects.select(root, undefined)(countIn);
    // Picking the project says what is wrong with it.
    const counts = read().catch(() => null);
    this.counted.set(root, { at: performance.now(), counts });
    return counts;
  }
}
