// Agents and notes.
import type { Board } from "../kernel/board.js";
import type { Agent, Note } from "../kernel/model.js";
import { count, DEFAULT_PAGE, type InputOf, list, name, object, optional, page, parse, text } from "./input.js";
import type { Session } from "./session.js";
import { commit, lookAt } from "./transact.js";
import { iso } from "./views/time.js";

export interface AgentView {
  id: string;
  capabilities: string[];
  last_seen_at: string;
  /** The todo of its open turn. */
  todo_id: string | null;
}

function agentView({ state }: Board, agent: Agent): AgentView {
  const turn = state.turns.get(agent.turn ?? "");
  return {
    id: agent.id,
    capabilities: agent.capabilities ?? [],
    last_seen_at: iso(agent.seenAt),
    todo_id: turn?.status === "open" ? turn.todo : null,
  };
}

const registerInput = () => object({ id: optional(name()), capability: optional(list(name())) });
export type RegisterAgentInput = InputOf<typeof registerInput>;

export async function registerAgent(session: Session, input: RegisterAgentInput = {}): Promise<{ agent: AgentView }> {
  const { id = session.actor.id, capability } = parse(registerInput(), input);
  const { board } = await commit(
    session,
    { type: "registerAgent", id, capabilities: capability },
    { need: { agents: [id] } },
  );
  return { agent: agentView(board, board.state.agents.get(id) as Agent) };
}

const listInput = () => object({ limit: optional(count()) });
export type ListInput = InputOf<typeof listInput>;

export async function listAgents(
  session: Session,
  input: ListInput = {},
): Promise<{ agents: AgentView[]; remaining: number }> {
  const { limit = DEFAULT_PAGE } = parse(listInput(), input);
  const board = await lookAt(session, { need: { agents: "all" } });
  const { shown, remaining } = page(
    [...board.state.agents.values()].sort((a, b) => b.seenAt - a.seenAt),
    limit,
  );
  return { agents: shown.map((agent) => agentView(board, agent)), remaining };
}

export interface NoteView {
  id: string;
  goal_id: string | null;
  text: string;
  at: string;
  by: string;
}

function noteView({ id, goal, text, at, by }: Note): NoteView {
  return { id, goal_id: goal ?? null, text, at: iso(at), by };
}

/** Those of one goal and of the whole project, or all; newest first. */
export function notesFor({ state }: Board, goalId: string | undefined): Note[] {
  const notes = [...state.notes.values()].filter((note) => goalId === undefined || (note.goal ?? goalId) === goalId);
  return notes.sort((a, b) => Number(b.id.slice(1)) - Number(a.id.slice(1)));
}

const noteInput = () => object({ text: text() });
export type AddNoteInput = InputOf<typeof noteInput>;

export async function addNote(session: Session, input: AddNoteInput): Promise<{ note: NoteView }> {
  const { result, board } = await commit(session, {
    type: "addNote",
    goal: session.goalId,
    ...parse(noteInput(), input),
  });
  return { note: noteView(board.state.notes.get(result.note) as Note) };
}

export async function listNotes(
  session: Session,
  input: ListInput = {},
): Promise<{ notes: NoteView[]; remaining: number }> {
  const { limit = DEFAULT_PAGE } = parse(listInput(), input);
  const { shown, remaining } = page(notesFor(await lookAt(session, { need: { notes: "all" } }), session.goalId), limit);
  return { notes: shown.reverse().map(noteView), remaining };
}
