// Drafting mail and events. Nothing is sent here. The only call to a server reads the message that a reply answers.
import { randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { type Content, eventSchema, mailSchema, OWN_ID_PREFIX, questionOn } from "../../extensions/outgoing.js";
import { HOUR_MS, LIMITS } from "../../kernel/limits.js";
import { callersGoal } from "../../kernel/lookup.js";
import type { State } from "../../kernel/state.js";
import { commit } from "../../operations/core/commit.js";
import {
  duration,
  flag,
  type InputOf,
  id,
  list,
  object,
  optional,
  type PageInput,
  type ParsedOf,
  page,
  pageInput,
  parse,
  text,
  time,
} from "../../operations/core/input.js";
import { type Session, warn } from "../../operations/core/session.js";
import { accepted, lookAt, namedGoal } from "../../operations/core/transact.js";
import { approvalOver, askCommand, providerFor } from "../../operations/extensions/providers.js";
import { callersFile } from "../../operations/sandbox/callers-files.js";
import { sha256 } from "../../system/digest.js";
import { limitError, refused, unlessMissing, usageError } from "../../system/errors.js";
import { secretValues } from "../../system/secrets.js";
import {
  DRAFT,
  type Draft,
  type DraftStatus,
  draftIn,
  gateOf,
  latestGate,
  needOf,
  proposeDraft,
  statusOf,
  titleOf,
} from "./rules/drafts.js";

export interface DraftView {
  id: string;
  goal_id: string;
  gate_id: string;
  status: DraftStatus;
  title: string;
  /** The whole draft, as its gate shows it. */
  question: string;
  provider: Content["provider"];
  input: Content["input"];
}

export function draftView(state: State, draft: Draft): DraftView {
  const { id, goal, content } = draft;
  return {
    id,
    goal_id: goal,
    gate_id: latestGate(state, draft)?.id ?? gateOf(id),
    status: statusOf(state, draft),
    title: titleOf(content),
    question: questionOn(content),
    ...content,
  };
}

/** The same request gives the same draft, so a command that is repeated after a crash asks nobody twice. */
async function keep(
  session: Session,
  picked: string | undefined,
  request: object,
  contentFor: (key: string) => Content,
): Promise<{ draft: DraftView }> {
  const digest = sha256(JSON.stringify(request));
  const agents = [session.actor.id];
  const goal = accepted(callersGoal(await lookAt(session, { need: { agents } }), session.goalId)).id;
  const key = picked ?? `d-${sha256(`${goal}\n${digest}`).slice(0, 8)}`;
  parse(object({ id: id() }), { id: gateOf(key) });
  const content = contentFor(key);
  const size = JSON.stringify(content.input).length;
  if (size > LIMITS.textChars) throw limitError(`The draft has ${size} characters; the limit is ${LIMITS.textChars}.`);
  if (secretValues(session.env).some((secret) => questionOn(content).includes(secret)))
    throw usageError("The draft holds the value of a secret variable, and drafts are stored.");
  const need = { ...needOf(key), agents };
  const { state } = await lookAt(session, { need });
  const before = draftIn(state.facts.get(key));
  if (before?.digest === digest) return { draft: draftView(state, before) };
  if (state.facts.has(key) || state.todos.has(key) || state.effects.has(key))
    throw refused("id_conflict", `The id "${key}" is taken. A changed draft needs a new id and a new approval.`);
  const draft = { id: key, goal, digest, content };
  const { board } = await commit(
    session,
    { type: "batch", steps: proposeDraft(draft, approvalOver(content)) },
    { need },
  );
  return { draft: draftView(board.state, draft) };
}

const mailFields = () => ({
  id: optional(id()),
  from: optional(text()),
  to: optional(list(text(), 100)),
  cc: optional(list(text(), 100)),
  subject: optional(text()),
  body: optional(text()),
  bodyFile: optional(text()),
  skipCopy: flag(),
});
const mailInput = () => object(mailFields());

const withNewlines = (given: string): string => given.replace(/\r\n?/g, "\n");

function bodyOf(session: Session, { body, bodyFile }: ParsedOf<typeof mailInput>): string {
  if ((body === undefined) === (bodyFile === undefined)) throw usageError("Give one of --body and --body-file.");
  if (body !== undefined) return body;
  const file = callersFile(session, bodyFile as string);
  const found = unlessMissing(() => statSync(file));
  if (!found?.isFile()) throw usageError(`${file} is not a file.`);
  if (found.size > 4 * LIMITS.textChars) throw limitError(`${file} is longer than ${LIMITS.textChars} characters.`);
  const read = new TextDecoder().decode(readFileSync(file));
  if (read.includes("\ufffd")) throw usageError(`${file} is not UTF-8 text.`);
  return parse(object({ bodyFile: text() }), { bodyFile: read }).bodyFile;
}

function keepMail(
  session: Session,
  given: ParsedOf<typeof mailInput>,
  answers?: string,
): Promise<{ draft: DraftView }> {
  const { from = session.env.MAIL_FROM || session.env.MAIL_USER, to = [], cc = [], subject } = given;
  if (!from?.includes("@")) throw usageError("Give the sender's address with --from, or in MAIL_FROM.");
  const body = withNewlines(bodyOf(session, given));
  const request = { from, to, cc, subject, body, in_reply_to: answers, copy_to_self: !given.skipCopy };
  const message_id = `${OWN_ID_PREFIX}${randomUUID()}@loopx.invalid>`;
  return keep(session, given.id, request, (key) => ({
    provider: "mail.send",
    input: parse(mailSchema(), { key, message_id, ...request }),
  }));
}

export async function draftMail(session: Session, input: InputOf<typeof mailInput>): Promise<{ draft: DraftView }> {
  return keepMail(session, parse(mailInput(), input));
}

const replyInput = () => object({ pointer: text(), ...mailFields() });

type Headers = { reply_to: string[]; subject: string; message_id: string | null };

async function headersAt(session: Session, pointer: string): Promise<Headers> {
  const call = { provider: "mail.headers", input: { pointer } };
  if (!session.dryRun) return (await askCommand(session, call)).data as Headers;
  providerFor(session, "command", call.provider);
  warn(session, "a dry run does not look at the message, so its sender and subject are stand-ins.");
  return { reply_to: ["sender@example.invalid"], subject: "its subject", message_id: null };
}

export async function draftReply(session: Session, input: InputOf<typeof replyInput>): Promise<{ draft: DraftView }> {
  const { pointer, ...given } = parse(replyInput(), input);
  const original = await headersAt(session, pointer);
  const { to = original.reply_to, subject = `Re: ${original.subject.replace(/^re: */i, "")}`.trim() } = given;
  return keepMail(session, { ...given, to, subject }, original.message_id ?? undefined);
}

const eventInput = () =>
  object({
    id: optional(id()),
    title: text(),
    start: time(),
    end: optional(time()),
    duration: optional(duration()),
    location: optional(text()),
    description: optional(text()),
  });

export async function draftEvent(session: Session, input: InputOf<typeof eventInput>): Promise<{ draft: DraftView }> {
  const { id: picked, start, end, duration: length, description, ...rest } = parse(eventInput(), input);
  if (end !== undefined && length !== undefined) throw usageError("Give --end or --duration, not both.");
  // A calendar keeps whole seconds.
  const instant = (at: number): string => new Date(at).toISOString().replace(/\.\d+/, "");
  const times = { start: instant(start), end: instant(end ?? start + (length ?? HOUR_MS)) };
  const request = { ...rest, ...times, description: description && withNewlines(description) };
  return keep(session, picked, request, (key) => ({
    provider: "calendar.create",
    input: parse(eventSchema(), { key, uid: randomUUID(), ...request }),
  }));
}

export async function listDrafts(
  session: Session,
  input: PageInput = {},
): Promise<{ drafts: DraftView[]; remaining: number }> {
  const { limit } = parse(pageInput(), input);
  const all = (await lookAt(session, { need: { facts: "all" } })).state;
  const named = namedGoal(session, all);
  const facts = [...all.facts.values()]
    .filter(({ kind, goal }) => kind === DRAFT && goal === (named ?? goal))
    .sort((a, b) => b.at - a.at);
  const { shown, remaining } = page(facts, limit);
  const ids = shown.map((fact) => fact.id);
  const { state } = await lookAt(session, { need: { todos: ids, effects: ids, gates: ids.map(gateOf) } });
  return { drafts: shown.reverse().map((fact) => draftView(state, draftIn(fact) as Draft)), remaining };
}
