// What a fresh agent needs for one turn, and no more. The task and a person's words are whole; the background fills the rest.

import type { Todo, Turn } from "../../kernel/model.js";
import { straysOf } from "../../kernel/scope/strays.js";
import { listed } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import { inert } from "../../system/text.js";
import { attempts, description, stallAdvice } from "./attempts.js";
import { auditEndings, auditTask, doubtsToJudge, isAudit } from "./audit.js";
import { assemble, type Line, type Listing, section } from "./fit.js";
import { type Memory, recall } from "./memory.js";
import { pendingQuestions, saidByPeople, saidElsewhere } from "./people.js";
import { type Confinement, permissions } from "./permissions.js";
import { needsPlan, PLANNING_ENDINGS, type Planner, planningTask } from "./planning.js";
import { doneSoFar, lessons, stillToCome } from "./progress.js";

/** Leaves room under the promised 6 KB for what a team says about the worktree. */
const PROMPT_BYTES = 5400;

function rules({ goal, todo }: Memory): Line[] {
  const globs = (label: string, list: string[] | undefined): Line => list && `- ${label}: ${list.join(", ")}`;
  return [
    ...(goal.guards ?? []).map((guard) => `- ${guard}`),
    globs("These documents have authority; read them first", goal.sources),
    globs("Change only files in", goal.scope),
    globs("For this todo, change only files in", todo.scope),
    globs("Never change", goal.protect),
    globs("Private, never to be quoted or published", goal.private),
  ];
}

function task(memory: Memory): Line[] {
  const { goal, todo } = memory;
  return [
    todo.text === goal.objective ? !isAudit(memory) && "The objective itself." : todo.text,
    description(memory),
    todo.check && `Check: ${todo.check.command}`,
    ...(isAudit(memory) ? auditTask(memory) : []),
    Boolean(todo.everyMs) &&
      "This todo recurs. Do one round, and write it back with `loopx todo update --evidence-path FILE`.",
  ];
}

function cautions(memory: Memory): Line[] {
  const { board, goal, todo } = memory;
  const strays = straysOf(board.state, goal.id).flatMap((stray) => (stray.todo === todo.id ? stray.paths : []));
  return [
    todo.needsApproval &&
      !todo.proof &&
      `A person granted "${todo.needsApproval}" for it. Act on the outside world only through \`loopx effect run --key KEY --needs-approval ${todo.needsApproval} --readback CMD -- COMMAND\`.`,
    stallAdvice(memory),
    strays.length > 0 &&
      `First take back these changes, which are out of scope, with \`loopx undo --out-of-scope\`: ${listed(strays, 20)}`,
  ];
}

function finishing(todo: Todo): string {
  if (todo.proof) return `- Finished: \`${todo.proof}\`, which also writes the turn back.`;
  if (!todo.check)
    return "- Finished: `loopx todo complete --note WHAT_SHOWS_IT`. There is no check, so it is not done until you say so.";
  const green = todo.passedAtFirst ? " The check passes already, so the todo is not done until you run this." : "";
  return `- Finished: \`loopx todo complete --note SUMMARY\`; later turns read that summary. loopx runs the check itself, and refuses if it fails.${green}`;
}

function endings(memory: Memory): Line[] {
  const { todo } = memory;
  const audits = isAudit(memory) && !todo.proof;
  return [
    ...(audits ? auditEndings(memory) : [finishing(todo)]),
    todo.check &&
      !todo.reviews &&
      !audits &&
      "- The check must also pass with today's tests and test settings put back, so mend the code and not the tests. If existing tests really have to change, add `--tests-changed WHY`.",
    "- Not finished: `loopx todo update --note WHAT_THE_NEXT_TURN_NEEDS`",
    "- It cannot be done honestly, or only a person can decide: `loopx todo update --status blocked --note QUESTION`",
    !audits &&
      "Before that, `loopx todo add TEXT --check CMD` plans further work, and `loopx note add TEXT` keeps a lesson.",
  ];
}

export async function promptFor(session: Session, turn: Turn, planner: Planner & Confinement): Promise<string> {
  const memory = await recall(session, turn);
  const { goal, todo } = memory;
  const plans = needsPlan(memory, planner);
  const permitted = permissions(memory, planner);
  const parts = (spareBytes: number): (Line | Listing)[] => [
    "You are doing one bounded turn of a longer goal. Work on this one todo, write back once, then stop.",
    section("Objective", [goal.objective]),
    section("Rules", rules(memory)),
    section(`Todo ${todo.id}`, [
      ...(plans ? planningTask(memory, planner.sandbox ? {} : planner) : task(memory)),
      ...cautions(memory),
    ]),
    saidByPeople(memory),
    isAudit(memory) && doubtsToJudge(memory),
    ...attempts(memory, spareBytes),
    doneSoFar(memory),
    stillToCome(memory),
    saidElsewhere(memory),
    pendingQuestions(memory),
    lessons(memory),
    ...permitted,
    section("Write back", plans ? PLANNING_ENDINGS : endings(memory)),
  ];
  const whole = assemble(parts(0), PROMPT_BYTES);
  // Permissions are never cut, so in a full prompt the account of earlier attempts makes room for them.
  const excess = Math.min(
    Buffer.byteLength(whole) - PROMPT_BYTES,
    Buffer.byteLength(permitted.filter(Boolean).join("")),
  );
  return `${inert(excess > 0 ? assemble(parts(excess), PROMPT_BYTES) : whole)}\n`;
}
