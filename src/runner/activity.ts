// What the workers of a run are doing now, for a front end to show.
import type { Job, Worker } from "./worker.js";

export interface Activity {
  turn: string;
  todo: string;
  startedAt: number;
  /** The worker's latest line. */
  action?: string;
  tokens?: number;
  costUsd?: number;
}

export type Watcher = (running: Activity[]) => void;

/** Returns a wrapper for workers that calls the watcher when one starts or ends. In between, entries change in place. */
export function watchedBy(watch: Watcher): (worker: Worker) => Worker {
  const running = new Set<Activity>();
  return (worker) => async (job) => {
    const activity: Activity = { turn: job.turnId, todo: job.todoId, startedAt: Date.now() };
    const log: Job["log"] = (text) => {
      activity.action = text.trimEnd().split("\n").at(-1) || activity.action;
      job.log(text);
    };
    const spent: Job["spent"] = ({ tokens, costUsd }) => {
      Object.assign(activity, { tokens, costUsd });
      job.spent?.({ tokens, costUsd });
    };
    watch([...running.add(activity)]);
    try {
      return (await worker({ ...job, log, spent })) ?? undefined;
    } finally {
      running.delete(activity);
      watch([...running]);
    }
  };
}
