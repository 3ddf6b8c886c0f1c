// GitHub Actions: its runs, jobs and logs. It makes a new check suite each time it starts a workflow.
import { stripVTControlCharacters } from "node:util";
import { type Api, Limited, unlessRefused } from "./api.js";

export const LOG_CHARS = 8000;

export interface Job {
  id: number;
  name: string;
  status: string;
  conclusion: string | null;
}

export interface WorkflowRun {
  id: number;
  name?: string | null;
  workflow_id: number;
  event: string;
  check_suite_id?: number;
  status: string | null;
  conclusion: string | null;
}

/**
 * A commit's runs, split by whether the same workflow has started again for the same event. It is undefined if they
 * cannot be read: Actions can be switched off, and needs a permission of its own.
 */
export async function workflowRunsOf(
  api: Api,
  sha: string,
): Promise<Record<"latest" | "replaced", WorkflowRun[]> | undefined> {
  const listed = api.list<WorkflowRun>("/actions/runs", { head_sha: sha }, "workflow_runs");
  const runs = await unlessRefused(listed, [403, 404]);
  if (!runs) return undefined;
  const isReplaced = ({ id, workflow_id, event }: WorkflowRun): boolean =>
    runs.some((other) => other.workflow_id === workflow_id && other.event === event && other.id > id);
  return { latest: runs.filter((run) => !isReplaced(run)), replaced: runs.filter(isReplaced) };
}

export async function jobsOf(api: Api, run: WorkflowRun): Promise<Job[]> {
  const listed = api.list<Job>(`/actions/runs/${run.id}/jobs`, { filter: "latest" }, "jobs");
  return (await unlessRefused(listed, [403, 404])) ?? [];
}

/** The end of a job's log, up to its last error: what follows is the runner cleaning up. */
export async function jobLog(api: Api, job: number): Promise<string> {
  try {
    const log = await api.text(`/actions/jobs/${job}/logs`);
    const error = log.lastIndexOf("##[error]");
    const end = error < 0 ? -1 : log.indexOf("\n", error);
    return stripVTControlCharacters((end < 0 ? log : log.slice(0, end)).slice(-4 * LOG_CHARS))
      .replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "")
      .slice(-LOG_CHARS);
  } catch (error) {
    if (error instanceof Limited) throw error;
    // Logs expire, and need a permission of their own. The check is red all the same.
    return "";
  }
}
