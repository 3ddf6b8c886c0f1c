// `status --all` and `status --watch`.

import { setTimeout as sleep } from "node:timers/promises";
import { allDoubts, doubtsInBrief } from "../kernel/proof/standing.js";
import { brief, count } from "../kernel/words.js";
import { closeSession, isConnected, openSession, type Session } from "../operations/core/session.js";
import { knownProjects, rememberProject } from "../operations/project/projects.js";
import { type Status, type StatusInput, status } from "../operations/status/status.js";
import { withoutStore } from "../system/caller.js";
import { asLoopxError, usageError } from "../system/errors.js";
import { inertData, lines, more, paragraphs, renderError, section } from "../terminal/layout.js";
import { isTerminal, STDOUT } from "../terminal/streams.js";
import { style, useColourOn } from "../terminal/style.js";
import { WORKFLOWS } from "../workflows/list.js";
import { print, printJson } from "./output.js";
import { quotaLine } from "./render/quota.js";
import { progressLine, renderStatus } from "./render/status.js";
import { wantsJson } from "./words.js";

export interface ViewInput extends StatusInput {
  all?: boolean;
  watch?: boolean;
}

interface ProjectStatus {
  project: string;
  status: Status | null;
  error: { code: string; message: string } | null;
}

const EVERY_MS = 1000;
const SHOWN_QUESTIONS = 3;

async function statusAt(caller: Session, project: string, input: StatusInput): Promise<ProjectStatus> {
  let session: Session | undefined;
  try {
    // The caller's goal, turn and database belong to its own project.
    const own = project === caller.project.root ? caller.env : withoutStore(caller.env);
    session = openSession(
      { project, cwd: project, env: { ...own, LOOPX_GOAL: undefined, LOOPX_TURN: undefined } },
      WORKFLOWS,
    );
    return { project, status: await status(session, input), error: null };
  } catch (error) {
    const known = asLoopxError(error);
    if (!known) throw error;
    return { project, status: null, error: { code: known.code, message: known.message } };
  } finally {
    if (session) await closeSession(session);
  }
}

async function everyProject(session: Session, input: StatusInput): Promise<ProjectStatus[]> {
  const here = isConnected(session) ? [session.project.root] : [];
  for (const root of here) await rememberProject(root, session.env);
  const roots = [...new Set([...knownProjects(session.env), ...here])];
  const projects = await Promise.all(roots.map((root) => statusAt(session, root, input)));
  const needsYou = ({ status }: ProjectStatus): number => Number(status === null || status.questions.length > 0);
  return projects.sort((a, b) => needsYou(b) - needsYou(a));
}

function renderProject({ project, status, error }: ProjectStatus): string {
  if (!status) return section(project, style.yellow(error?.message ?? ""));
  const { questions, goals, turns, remaining } = status;
  return section(
    project,
    goals
      .filter((goal) => allDoubts(goal).length > 0)
      .map((goal) => `${style.yellow("In doubt")}  ${goal.id}: ${doubtsInBrief(allDoubts(goal))}`),
    questions
      .slice(0, SHOWN_QUESTIONS)
      .map(({ gate, question }) => `${style.yellow("Needs you")}  ${gate ? `${gate.id} ` : ""}${brief(question, 80)}`),
    more(Math.max(0, questions.length - SHOWN_QUESTIONS) + remaining.questions, "loopx inbox"),
    goals.map((goal) => `${goal.id} (${goal.status}): ${progressLine(goal)}; ${quotaLine(goal.quota)}`),
    more(remaining.goals, "loopx goal list"),
    goals.length === 0 && "No goal yet.",
    turns.length > 0 && `${count(turns.length + remaining.turns, "turn")} open`,
  );
}

export function renderProjects(projects: ProjectStatus[]): string {
  return paragraphs(...inertData(projects).map(renderProject)) || "You have no project yet.";
}

/** Shows the view again whenever it changes, until an interrupt. */
async function watch(session: Session, all: boolean, json: boolean): Promise<never> {
  const signal = session.signal();
  const redraws = !json && (await isTerminal(STDOUT));
  await useColourOn(STDOUT);
  const look = async (): Promise<[data: object, text: string]> => {
    if (all) {
      const projects = await everyProject(session, {});
      return [{ projects }, renderProjects(projects)];
    }
    const now = await status(session);
    return [now, renderStatus(inertData(now))];
  };
  let shown: string | undefined;
  while (!signal?.aborted) {
    const [data, text] = await look().catch((error): [object, string] => {
      // After the first view has been shown, a database that is restarting is waited for.
      const known = asLoopxError(error);
      if (!known || shown === undefined) throw error;
      return [{ ok: false, error: { code: known.code, message: known.message, hint: known.hint } }, renderError(known)];
    });
    if (text !== shown && json) printJson({ ok: true, ...data });
    else if (text !== shown)
      print(
        STDOUT,
        redraws ? `\u001b[H\u001b[2J${lines(text, style.dim("Watching; Ctrl-C ends it."))}\n` : `${text}\n\n`,
      );
    shown = text;
    await sleep(EVERY_MS, undefined, { signal }).catch(() => {});
  }
  await closeSession(session);
  // Every view has been printed already, and returning a result would add one more object to the stream.
  return process.exit(0);
}

export interface Overview {
  projects: ProjectStatus[];
}

export async function statusView(
  session: Session,
  { all = false, watch: watches, ...input }: ViewInput,
): Promise<Overview> {
  if (watches && input.at !== undefined) throw usageError("--watch shows the present, so it does not go with --at.");
  if (watches) return watch(session, all, wantsJson());
  return { projects: await everyProject(session, input) };
}
