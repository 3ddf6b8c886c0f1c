// `loopx inbox`: one question at a time on a terminal, and a list anywhere else.

import { ifRejected, needsVerdict } from "../kernel/gate/answer.js";
import { findGoal, isEnded } from "../kernel/lookup.js";
import { count } from "../kernel/words.js";
import type { Session } from "../operations/core/session.js";
import { accepted, lookAt } from "../operations/core/transact.js";
import { answerGate, approveGate, rejectGate } from "../operations/gates/gates.js";
import { closeGoal } from "../operations/goals/goals.js";
import type { Question } from "../operations/status/questions.js";
import { questionsIn } from "../operations/status/questions.js";
import type { GateView } from "../operations/views/gate.js";
import { asLoopxError } from "../system/errors.js";
import { inertData, lines, paragraphs, renderError } from "../terminal/layout.js";
import { canPrompt, isTerminal, prompt, STDERR, STDOUT, write } from "../terminal/streams.js";
import { style, useColourOn } from "../terminal/style.js";
import { renderGate } from "./render/gate.js";
import { wantsJson } from "./words.js";

export interface Inbox {
  /** The questions that still wait for an answer. */
  questions: Question[];
  /** How many were settled just now; null when they were only listed. */
  settled: number | null;
}

interface Choice {
  key: string;
  label: string;
  /** Gives nothing if the person backed out. */
  act(): Promise<unknown>;
}

async function pending(session: Session): Promise<Question[]> {
  const board = await lookAt(session);
  const { goalId } = session;
  const goals = goalId === undefined ? [...board.state.goals.values()] : [accepted(findGoal(board.state, goalId))];
  return questionsIn(
    board,
    goals.filter((goal) => !isEnded(goal)),
  );
}

function render({ gate, goal_id, question }: Question): string {
  return gate ? renderGate(gate) : `${style.yellow(goal_id)}  ${question}`;
}

function gateChoices(session: Session, gate: GateView): Choice[] {
  const gateId = gate.id;
  const cost = ifRejected({ ...gate, blocksGoal: gate.blocks_goal });
  const reject = async (): Promise<unknown> =>
    (gate.kind === "effect" || /^y(es)?$/i.test((await prompt(`Rejecting ${cost}. Go on? (y/N)`)) ?? "")) &&
    rejectGate(session, { gateId });
  const type = async (): Promise<unknown> => {
    const answer = await prompt("Your answer:");
    return answer && answerGate(session, { gateId, answer });
  };
  const options = gate.options.map((answer, index) => ({
    key: String(index + 1),
    label: answer,
    act: () => answerGate(session, { gateId, answer }),
  }));
  return [
    ...options,
    { key: "a", label: "approve", act: () => approveGate(session, { gateId, question: gate.question }) },
    { key: "r", label: "reject", act: reject },
    ...(needsVerdict(gate) ? [] : [{ key: "t", label: "type an answer", act: type }]),
  ];
}

function choicesFor(session: Session, { gate, reason, goal_id: goalId }: Question): Choice[] {
  if (gate) return gateChoices(session, gate);
  const close = { key: "c", label: "close the goal", act: () => closeGoal({ ...session, goalId }, {}) };
  return reason === "confirm_closure" ? [close] : [];
}

async function ask(session: Session, question: Question): Promise<"settled" | "skipped" | "quit"> {
  const choices = choicesFor(session, question);
  const menu = [...choices.map(({ key, label }) => `[${key}] ${label}`), "[s] skip", "[q] quit"].join("  ");
  for (;;) {
    const typed = (await prompt(`${inertData(menu)} >`))?.toLowerCase();
    if (typed === undefined || typed === "q" || typed === "quit") return "quit";
    if (["", "s", "skip"].includes(typed)) return "skipped";
    const choice =
      choices.find(({ key }) => key === typed) ?? choices.find(({ label }) => label.toLowerCase() === typed);
    try {
      // The question may have changed while it stood on the screen, and a verdict covers only what was read.
      if (choice && !(await pending(session)).some((now) => identity(now) === identity(question))) {
        write(STDERR, "That question has changed or was settled meanwhile.\n");
        return "skipped";
      }
      if (await choice?.act()) return "settled";
    } catch (error) {
      const known = asLoopxError(error);
      if (!known) throw error;
      write(STDERR, `${renderError(known)}\n`);
    }
  }
}

const identity = (question: Question): string => JSON.stringify(question);

export async function inbox(session: Session, { list }: { list?: boolean }): Promise<Inbox> {
  const walks = !list && session.actor.person && !wantsJson() && (await canPrompt()) && (await isTerminal(STDOUT));
  if (!walks) return { questions: await pending(session), settled: null };
  await useColourOn(STDERR);
  const seen = new Set<string>();
  let settled = 0;
  for (;;) {
    // Read again each time: one answer can settle other questions, or raise a new one.
    const questions = await pending(session);
    const [question, ...later] = questions.filter((item) => !seen.has(identity(item)));
    if (!question) return { questions, settled };
    seen.add(identity(question));
    const place = style.bold(`Question ${seen.size} of ${seen.size + later.length}`);
    write(STDERR, `\n${place}\n${render(inertData(question))}\n`);
    const outcome = await ask(session, question);
    if (outcome === "quit") return { questions: await pending(session), settled };
    if (outcome === "settled") settled++;
  }
}

export function renderInbox({ questions, settled }: Inbox): string {
  const left = questions.length === 0 ? "No question is waiting." : `${count(questions.length, "question")} left.`;
  if (settled === null) return paragraphs(...questions.map(render)) || left;
  return lines(settled > 0 && `Settled ${count(settled, "question")}.`, left);
}
