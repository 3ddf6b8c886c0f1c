// What a turn was denied, by its host or by the sandbox. It is printed after the turn, and recorded on the todo.
import { homedir } from "node:os";
import { dirname, relative, resolve, sep } from "node:path";
import { flagsOf } from "../kernel/messages.js";
import type { Denial, Turn } from "../kernel/model.js";
import type { Board } from "../kernel/todo/board.js";
import { describeDenial, distinctDenials } from "../kernel/turn/denials.js";
import { brief } from "../kernel/words.js";
import { commit } from "../operations/core/commit.js";
import { type Session, storeOf } from "../operations/core/session.js";
import { refusedWrites } from "../system/failure/refused-write.js";
import { mask } from "../system/secrets.js";
import { inert, plain } from "../system/text.js";

/** What a worker reports during its turn. */
export interface Refused {
  denials: Denial[];
  paths: Set<string>;
}

const WHAT_CHARS = 200;
/** One `rm -r` can be refused thousands of times. */
const MAX_DENIALS = 20;

function holds(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}

/** A relative path is read from the workspace's root, since output does not say where its command ran. */
export function denialOfWrite(spelled: string, workspace: string, home: string): Denial {
  const path = resolve(workspace, spelled);
  const what = `writing ${path}`;
  const steps = (holds(workspace, path) ? relative(workspace, path) : path).split(sep);
  if (steps.includes(".git"))
    return { what, why: "Git's own files are read-only on purpose. A worker can commit only in loopx's own worktree." };
  if (steps.includes(".loopx"))
    return { what, why: "loopx's state is read-only on purpose. Only loopx commands change it." };
  if (holds(workspace, path)) return { what, why: "The goal's protected files are read-only on purpose." };
  const write = [dirname(path), path].find((each) => !holds(each, home) && !holds(each, workspace));
  if (write === undefined) return { what, why: "It holds the home folder or the workspace, so it stays read-only." };
  return { what, remedy: flagsOf({ write: [write] }), write };
}

async function refusedInCheck(session: Session, { evidence }: Turn): Promise<string[]> {
  const blob = evidence?.check?.outcome === "passed" ? undefined : evidence?.check?.outputBlob;
  return blob === undefined ? [] : refusedWrites((await (await storeOf(session)).getBlob(blob)) ?? "");
}

/** A value that holds a secret cannot be shown whole, so no approval may grant it. */
async function masked(denial: Denial, { env }: Session): Promise<Denial> {
  const what = brief(await mask(denial.what, env), WHAT_CHARS);
  const remedy = denial.remedy && (await mask(denial.remedy, env));
  return remedy === denial.remedy ? { ...denial, what } : { what, remedy };
}

/** Takes the board as it is after the turn, and says whether it recorded anything. */
export async function reportDenials(
  session: Session,
  { state }: Board,
  turnId: string,
  refused: Refused,
  sandboxed: boolean | undefined,
): Promise<boolean> {
  const turn = state.turns.get(turnId) as Turn;
  const paths = sandboxed ? [...refused.paths, ...(await refusedInCheck(session, turn))] : [];
  const home = session.env.HOME ?? homedir();
  const writes = paths.map((path) => denialOfWrite(plain(path), session.project.workspace, home));
  const found = distinctDenials([...refused.denials, ...writes]).slice(0, MAX_DENIALS);
  const denials = await Promise.all(found.map((denial) => masked(denial, session)));
  for (const denial of denials) session.log(`${inert(describeDenial(denial))}\n`);
  if (denials.length === 0 && !state.todos.get(turn.todo)?.denials) return false;
  await commit(session, { type: "recordDenials", turn: turnId, denials });
  return true;
}
