import { type AnswerGate, needsVerdict } from "../../kernel/gate/answer.js";
import type { Gate } from "../../kernel/model.js";
import type { State } from "../../kernel/state.js";
import type { Board } from "../../kernel/todo/board.js";
import { canBeObserved } from "../../system/project.js";
import { seeToLeftovers } from "../checkpoints/leftovers.js";
import { workspaceOf } from "../checkpoints/snapshot.js";
import { commit } from "../core/commit.js";
import {
  duration,
  flag,
  type InputOf,
  id,
  list,
  name,
  notes,
  object,
  optional,
  page,
  pageSize,
  parse,
  quoted,
  text,
} from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { type Committed, lookAt, namedGoal, observeWorkspace } from "../core/transact.js";
import { type GateView, gateView } from "../views/gate.js";

export interface GateResult {
  gate: GateView;
}

function gateResult({ result, board }: Committed<{ gate: string }>): GateResult {
  return { gate: gateView(board.state.gates.get(result.gate) as Gate) };
}

const askInput = () =>
  object({
    question: text(),
    id: optional(id()),
    blocks: optional(list(text())),
    blocksGoal: flag(),
    option: optional(list(text(), 20)),
    grants: optional(name()),
    pinRevision: flag(),
    expires: optional(duration()),
  });
export type AskGateInput = InputOf<typeof askInput>;

export async function askGate(session: Session, input: AskGateInput): Promise<GateResult> {
  const { option, expires, pinRevision, ...given } = parse(askInput(), input);
  const need = { todos: [given.id, ...(given.blocks ?? [])], gates: [given.id] };
  const command = {
    ...given,
    goal: session.goalId,
    options: option,
    expiresMs: expires,
    pinRevision: pinRevision || undefined,
  };
  return gateResult(await commit(session, { type: "askGate", ...command }, { need }));
}

const listInput = () => object({ all: flag(), limit: pageSize() });
export type ListGatesInput = InputOf<typeof listInput>;

export async function listGates(
  session: Session,
  input: ListGatesInput = {},
): Promise<{ gates: GateView[]; remaining: number }> {
  const { all, limit } = parse(listInput(), input);
  const board = await lookAt(session, { need: all ? { gates: "all" } : {} });
  const goal = namedGoal(session, board.state);
  const decided = all
    ? [...board.state.gates.values()].filter((gate) => gate.status !== "pending").sort((a, b) => b.askedAt - a.askedAt)
    : [];
  const { shown, remaining } = page(
    [...board.pendingGates, ...decided].filter((gate) => !goal || gate.goal === goal),
    limit,
  );
  return { gates: shown.sort((a, b) => a.askedAt - b.askedAt).map(gateView), remaining };
}

/** A pinned approval covers the files where its todo is worked on, which need not be where the person stands. */
export async function revisionToPin(
  session: Session,
  state: State,
  gate: Gate | undefined,
): Promise<string | undefined> {
  if (!gate?.pinRevision) return undefined;
  const todo = state.todos.get(gate.blocks[0] ?? "");
  const workspace = todo?.workspace ?? state.turns.get(todo?.turn ?? "")?.workspace ?? session.actor.workspace;
  const root = workspaceOf(session, { workspace });
  return (await observeWorkspace(session, canBeObserved(root) ? root : undefined)).revision;
}

async function pinnedRevision(session: Session, gateId: string): Promise<string | undefined> {
  const { state } = await lookAt(session, { need: { gates: [gateId] } });
  return revisionToPin(session, state, state.gates.get(gateId));
}

async function respond(session: Session, command: AnswerGate): Promise<GateResult> {
  const revision = command.verdict === "approved" ? await pinnedRevision(session, command.gate) : undefined;
  const changeFiles = async (board: Board): Promise<void> => {
    const { status, kind, blocks } = board.state.gates.get(command.gate) as Gate;
    if (status !== "rejected" && (status !== "answered" || kind !== "scope")) return;
    for (const todo of blocks.flatMap((id) => board.state.todos.get(id) ?? []))
      await seeToLeftovers(session, board, todo, status === "rejected" && kind === "scope");
  };
  const committed = await commit(
    session,
    { type: "answerGate", ...command, revision },
    { need: { gates: [command.gate] }, changeFiles },
  );
  const { gate } = gateResult(committed);
  if (command.verdict === "answered" && needsVerdict(gate)) {
    const again = committed.board.pendingGates.find(
      ({ kind, blocks }) => kind === gate.kind && String(blocks) === String(gate.blocks),
    );
    warn(
      session,
      `an answer ${gate.grants === null ? "does not settle this question" : `does not grant "${gate.grants}"`}; "gate approve" and "gate reject" do${again ? `, and ${again.id} asks again` : ", once it is asked again"}.`,
    );
  }
  return { gate };
}

const verdictInput = () => object({ gateId: text(), note: optional(notes()) });
export type GateVerdictInput = InputOf<typeof verdictInput>;

/** `ifPending`, `question` and `revision` say what the person saw. A reply is refused if that has changed. */
const replyFields = () => ({ gateId: text(), note: optional(notes()), ifPending: flag() });

const approvalInput = () => object({ ...replyFields(), question: optional(quoted()), revision: optional(quoted()) });
export type ApproveGateInput = InputOf<typeof approvalInput>;

export async function approveGate(session: Session, input: ApproveGateInput): Promise<GateResult> {
  const { gateId, revision, ...said } = parse(approvalInput(), input);
  return respond(session, { gate: gateId, verdict: "approved", shownRevision: revision, ...said });
}

const rejectionInput = () => object(replyFields());

export async function rejectGate(session: Session, input: InputOf<typeof rejectionInput>): Promise<GateResult> {
  const { gateId, ...said } = parse(rejectionInput(), input);
  return respond(session, { gate: gateId, verdict: "rejected", ...said });
}

const answerInput = () => object({ ...replyFields(), answer: text() });
export type AnswerGateInput = InputOf<typeof answerInput>;

export async function answerGate(session: Session, input: AnswerGateInput): Promise<GateResult> {
  const { gateId, ...said } = parse(answerInput(), input);
  return respond(session, { gate: gateId, verdict: "answered", ...said });
}

export async function withdrawGate(session: Session, input: GateVerdictInput): Promise<GateResult> {
  const { gateId, note } = parse(verdictInput(), input);
  return gateResult(await commit(session, { type: "withdrawGate", gate: gateId, note }, { need: { gates: [gateId] } }));
}
