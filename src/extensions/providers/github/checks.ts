// What CI says of one commit. GitHub has three sources for it: check runs, workflow runs, and the older statuses.
import { type Api, Refused, unlessRefused } from "./api.js";
import { type Job, jobLog, jobsOf, LOG_CHARS, type WorkflowRun, workflowRunsOf } from "./workflows.js";

const LOGS = 10;

interface CheckRun extends Job {
  check_suite: { id: number } | null;
  app: { slug?: string } | null;
  output: { title: string | null; summary: string | null; text: string | null };
}

interface Status {
  id: number;
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

export interface Checks {
  checks: "none" | "pending" | "success" | "failure";
  failures: { name: string; log: string }[];
  /** The last of the failures, which ended with no verdict on the code. A job that runs again gets a new `id`. */
  interrupted: { id: number; name: string; conclusion: string }[];
  /** The names of the checks that wait for a person on GitHub. */
  held: string[];
  /** Whether any check is still running, which `checks` does not show once one has failed. */
  running: boolean;
  /** The token may not read every source, so there may be checks that are not counted. */
  partial: boolean;
}

type Meaning = "passed" | "skipped" | "running" | "held" | "interrupted" | "failed";

/** Any other conclusion is a failure. */
const CONCLUSIONS: Record<string, Meaning> = {
  success: "passed",
  neutral: "skipped",
  skipped: "skipped",
  action_required: "held",
  cancelled: "interrupted",
  stale: "interrupted",
  startup_failure: "interrupted",
};

export function meaningOf({ status, conclusion }: Pick<WorkflowRun, "status" | "conclusion">): Meaning {
  if (status === "waiting" || status === "action_required") return "held";
  return status === "completed" ? (CONCLUSIONS[conclusion ?? ""] ?? "failed") : "running";
}

/** One check, from any of the sources. */
interface Result {
  id: number;
  name: string;
  meaning: Meaning;
  conclusion: string | null;
  /** Whether `id` is that of an Actions job, which has a log. */
  isJob?: boolean;
  said?: string;
}

const lines = (...parts: (string | null)[]): string => parts.filter(Boolean).join("\n").slice(-LOG_CHARS);

function ofJob(job: Job): Result {
  return { id: job.id, name: job.name, meaning: meaningOf(job), conclusion: job.conclusion, isJob: true };
}

function ofCheckRun(run: CheckRun): Result {
  const { title, summary, text } = run.output;
  return { ...ofJob(run), isJob: run.app?.slug === "github-actions", said: lines(title, summary, text) };
}

function ofWorkflow(run: WorkflowRun): Result {
  return { id: run.id, name: run.name ?? "workflow", meaning: meaningOf(run), conclusion: run.conclusion };
}

function ofStatus({ id, context, state, description, target_url }: Status): Result {
  const meaning = state === "success" ? "passed" : state === "pending" ? "running" : "failed";
  return { id, name: context, meaning, conclusion: state, said: lines(description, target_url) };
}

/** A workflow adds what its check runs cannot show: jobs that have yet to start, or that never did. */
function besideCheckRuns(run: WorkflowRun, checkRuns: CheckRun[]): Result[] {
  const result = ofWorkflow(run);
  if (result.meaning === "running" || result.meaning === "held") return [result];
  if (result.meaning === "passed" || checkRuns.some(({ check_suite }) => check_suite?.id === run.check_suite_id))
    return [];
  return [{ ...result, said: `The workflow ended as ${run.conclusion} before it started a job.` }];
}

/** Without check runs, a workflow stands for its jobs. Those of a failed one are read for their names and logs. */
async function insteadOfCheckRuns(api: Api, run: WorkflowRun): Promise<Result[]> {
  const result = ofWorkflow(run);
  const jobs = result.meaning === "failed" ? (await jobsOf(api, run)).map(ofJob) : [];
  const failed = jobs.filter(({ meaning }) => meaning === "failed");
  return failed.length > 0 ? failed : [result];
}

async function resultsOf(api: Api, sha: string): Promise<{ results: Result[]; partial: boolean }> {
  // Workflows are read first, so that one which has ended has all its check runs in the later list.
  const workflows = await workflowRunsOf(api, sha);
  // GitHub refuses the Checks API to a fine-grained token.
  const listed = api.list<CheckRun>(`/commits/${sha}/check-runs`, { filter: "latest" }, "check_runs");
  // "latest" picks within each suite, so the failures of a workflow that started again are still listed.
  const checkRuns = (await unlessRefused(listed, [403]))?.filter(
    ({ check_suite }) => !check_suite || !workflows?.replaced.some((run) => run.check_suite_id === check_suite.id),
  );
  // The combined `state` is "pending" when there are no statuses at all, so only the list counts.
  const statuses = await unlessRefused(api.list<Status>(`/commits/${sha}/status`, {}, "statuses"), [403]);
  if (!workflows && !checkRuns && !statuses?.length)
    throw new Refused(
      `The token may read neither the checks nor the workflow runs of ${api.repo}. Give it read access to "Actions" and "Commit statuses".`,
    );
  const results = [...(checkRuns ?? []).map(ofCheckRun), ...(statuses ?? []).map(ofStatus)];
  for (const run of workflows?.latest ?? [])
    results.push(...(checkRuns ? besideCheckRuns(run, checkRuns) : await insteadOfCheckRuns(api, run)));
  return { results, partial: !checkRuns || !statuses };
}

export async function checksOf(api: Api, sha: string): Promise<Checks> {
  const { results, partial } = await resultsOf(api, sha);
  const those = (wanted: Meaning): Result[] => results.filter(({ meaning }) => meaning === wanted);
  const failures: Checks["failures"] = [];
  for (const { id, name, conclusion, isJob, said } of [...those("failed"), ...those("interrupted")]) {
    const log = isJob && failures.length < LOGS ? await jobLog(api, id) : "";
    failures.push({ name, log: log || said || `It ended as ${conclusion}.` });
  }
  const interrupted = those("interrupted").map(({ id, name, conclusion }) => ({
    id,
    name,
    conclusion: `${conclusion}`,
  }));
  const held = those("held").map(({ name }) => name);
  const running = those("running").length > 0;
  // Checks that were all skipped have tested nothing.
  const settled = those("passed").length > 0 ? "success" : "none";
  const checks = failures.length > 0 ? "failure" : running || held.length > 0 ? "pending" : settled;
  return { checks, failures, interrupted, held, running, partial };
}
