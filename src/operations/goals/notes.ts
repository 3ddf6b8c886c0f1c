import type { Note } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { commit } from "../core/commit.js";
import { type InputOf, object, type PageInput, page, pageInput, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { lookAt, namedGoal } from "../core/transact.js";
import { iso } from "../views/time.js";

interface NoteView {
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
type AddNoteInput = InputOf<typeof noteInput>;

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
  input: PageInput = {},
): Promise<{ notes: NoteView[]; remaining: number }> {
  const { limit } = parse(pageInput(), input);
  const board = await lookAt(session, { need: { notes: "all" } });
  const { shown, remaining } = page(notesFor(board, namedGoal(session, board.state)), limit);
  return { notes: shown.reverse().map(noteView), remaining };
}
