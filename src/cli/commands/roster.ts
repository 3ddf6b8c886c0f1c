import { addNote, listNotes } from "../../operations/goals/notes.js";
import { listAgents, registerAgent } from "../../operations/turns/agents.js";
import { type Command, command, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, localTime, more, relative, table } from "../../terminal/layout.js";

export const commands: Command[] = [
  command({
    name: "agent register",
    summary: "Register an agent and what it can do",
    args: { id: "[id]" },
    flags: { "--capability <name>…": "something that todos may require" },
    examples: ["loopx agent register rig --capability gpu"],
    writes: true,
    run: registerAgent,
    text: ({ agent }) =>
      `${agent.id} is registered${agent.capabilities.length > 0 ? `, with ${agent.capabilities.join(", ")}` : ""}.`,
  }),
  command({
    name: "agent list",
    summary: "List agents, the latest first",
    flags: LIMIT_FLAG,
    run: listAgents,
    text: ({ agents, remaining }) =>
      lines(
        table(
          agents.map((agent) => [
            agent.id,
            agent.todo_id ? `on ${agent.todo_id}` : `seen ${relative(agent.last_seen_at)}`,
            agent.capabilities.join(", "),
          ]),
        ),
        more(remaining),
      ) || "No agent has claimed or registered yet.",
  }),
  command({
    name: "note add",
    summary: "Keep a decision or a lesson; the newest reach the worker's prompt",
    args: { text: "<text>" },
    examples: ['loopx note add "The staging database is reset every night"'],
    writes: true,
    run: addNote,
    text: ({ note }) => `Kept as ${note.id}.`,
  }),
  command({
    name: "note list",
    summary: "List notes",
    flags: LIMIT_FLAG,
    run: listNotes,
    text: ({ notes, remaining }) =>
      lines(more(remaining), table(notes.map((note) => [note.id, localTime(note.at), note.by, note.text]))) ||
      "There are no notes.",
  }),
];
