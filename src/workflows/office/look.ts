// Reading mail and the calendar. What is read is shown, and never stored.
import { DAY_MS } from "../../kernel/limits.js";
import { type InputOf, object, optional, parse, text, time } from "../../operations/core/input.js";
import type { Session } from "../../operations/core/session.js";
import { askCommand } from "../../operations/extensions/providers.js";
import { usageError } from "../../system/errors.js";

const readInput = () => object({ pointer: text() });

export async function readMail(session: Session, input: InputOf<typeof readInput>): Promise<{ message: string }> {
  return { message: (await askCommand(session, { provider: "mail.read", input: parse(readInput(), input) })).output };
}

const agendaInput = () => object({ from: optional(time()), to: optional(time()) });

interface Agenda {
  events: { start: string; end: string; title: string }[];
}

export async function showAgenda(session: Session, input: InputOf<typeof agendaInput> = {}): Promise<Agenda> {
  const { from = Date.now(), to = from + 7 * DAY_MS } = parse(agendaInput(), input);
  if (to <= from) throw usageError("--to is not after --from.");
  const period = { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
  const { data } = await askCommand(session, { provider: "calendar.agenda", input: period });
  return { events: data as Agenda["events"] };
}
