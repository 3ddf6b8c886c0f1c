// A question, with all that a person needs in order to reply.
import type { Todo } from "../../kernel/model.js";
import { unknownId } from "../../kernel/refusal.js";
import type { Board } from "../../kernel/todo/board.js";
import { type Session, storeOf } from "../../operations/core/session.js";
import { accepted } from "../../operations/core/transact.js";
import type { Question } from "../../operations/status/questions.js";
import { type GateView, gateView } from "../../operations/views/gate.js";
import { lastFailureOf, todoView } from "../../operations/views/todo.js";
import { type TurnView, turnView } from "../../operations/views/turn.js";
import { showLog } from "../../runner/logs.js";
import { tail } from "../../system/text.js";
import type { QuestionInContext } from "../api.js";
import { repliesTo } from "./replies.js";
import { failureOutput } from "./todo-detail.js";

const SHOWN = { todos: 10, turns: 5, logChars: 4000 };

/** The page shows the log itself. A question that the first release stored names no todo. */
const SEE_LOGS = /See why in "loopx logs[^"]*"\. /;

/** How the worker of a todo that keeps crashing ended last. Its log may be on another machine, or pruned. */
async function crashOutput(session: Session, todos: Todo[], turns: TurnView[]): Promise<string | undefined> {
  const crashing = todos.find(({ stallCause }) => stallCause === "worker_died");
  const turn = turns.findLast(({ todo_id }) => todo_id === crashing?.id);
  if (!turn) return undefined;
  const log = await showLog(session, { turnId: turn.id }).catch(() => undefined);
  return tail(log?.output.trim() ?? "", SHOWN.logChars) || (turn.evidence?.text ?? undefined);
}

export async function closingOutput(session: Session, { state }: Board, goalId: string): Promise<string | null> {
  const { closing } = state.goals.get(goalId) ?? {};
  if (closing?.status !== "failed") return null;
  const { outputBlob, summary = null } = closing.result;
  return (outputBlob && (await (await storeOf(session)).getBlob(outputBlob))) || summary;
}

export async function inContext(session: Session, board: Board, questions: Question[]): Promise<QuestionInContext[]> {
  const blocked = questions.map(({ gate, todo_id }) =>
    (gate?.blocks ?? [todo_id ?? ""]).slice(0, SHOWN.todos).flatMap((id) => board.state.todos.get(id) ?? []),
  );
  const tried = blocked.map((todos) => todos.flatMap((todo) => todo.recentTurns?.slice(-SHOWN.turns) ?? []));
  // Earlier turns are fetched by id, which reads no history.
  const { state } = await (await storeOf(session)).read({ turns: tried.flat() });
  const result: QuestionInContext[] = [];
  for (const [index, question] of questions.entries()) {
    const todos = blocked[index] ?? [];
    const turns = (tried[index] ?? [])
      .flatMap((id) => board.state.turns.get(id) ?? state.turns.get(id) ?? [])
      .sort((a, b) => a.claimedAt - b.claimedAt)
      .slice(-SHOWN.turns)
      .map(turnView);
    const gate = board.state.gates.get(question.gate?.id ?? "");
    const crash = await crashOutput(session, todos, turns);
    result.push({
      ...question,
      question: crash ? question.question.replace(SEE_LOGS, "") : question.question,
      replies: gate ? await repliesTo(session, board, gate) : null,
      todos: todos.map((todo) => todoView(board, todo)),
      failure_output:
        crash ??
        (await failureOutput(session, todos.find(lastFailureOf))) ??
        (question.reason === "check_failed" ? await closingOutput(session, board, question.goal_id) : null),
      turns,
    });
  }
  return result;
}

/** A gate, pending or not. */
export async function gateDetail(session: Session, id: string): Promise<GateView> {
  const { state } = await (await storeOf(session)).read({ gates: [id] });
  return gateView(accepted(state.gates.get(id) ?? unknownId("gate", id)));
}
