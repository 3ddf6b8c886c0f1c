// Every top-level word, in the order that --help shows them. Only the module that is needed loads.
import type { Command } from "../terminal/command.js";
import { WORKFLOWS } from "../workflows/list.js";

export interface Entry {
  word: string;
  section: "Everyday" | "Planning" | "Looking" | "Workflows" | "Setting up";
  /** For a noun with several verbs. */
  summary?: string;
  load(): Promise<{ commands: Command[] }>;
}

export const CATALOG: Entry[] = [
  { word: "start-goal", section: "Everyday", load: () => import("./commands/goal.js") },
  { word: "run", section: "Everyday", load: () => import("./commands/run.js") },
  { word: "status", section: "Everyday", load: () => import("./commands/status.js") },
  {
    word: "todo",
    section: "Everyday",
    summary: "Add, claim and write back todos",
    load: () => import("./commands/todo.js"),
  },
  {
    word: "gate",
    section: "Everyday",
    summary: "Ask a person, and answer as one",
    load: () => import("./commands/gate.js"),
  },
  {
    word: "quota",
    section: "Everyday",
    summary: "May a turn run, and what has been spent",
    load: () => import("./commands/quota.js"),
  },
  {
    word: "goal",
    section: "Planning",
    summary: "Show, change, pause and close goals",
    load: () => import("./commands/goal.js"),
  },
  {
    word: "monitor",
    section: "Planning",
    summary: "Wait for something outside, at no cost",
    load: () => import("./commands/monitor.js"),
  },
  {
    word: "effect",
    section: "Planning",
    summary: "Act on the outside world exactly once",
    load: () => import("./commands/effect.js"),
  },
  {
    word: "note",
    section: "Planning",
    summary: "Keep decisions and lessons for later turns",
    load: () => import("./commands/roster.js"),
  },
  { word: "import", section: "Planning", load: () => import("./commands/import.js") },
  { word: "apply", section: "Planning", load: () => import("./commands/plan.js") },
  { word: "export", section: "Planning", load: () => import("./commands/plan.js") },
  { word: "preset", section: "Planning", load: () => import("./commands/plan.js") },
  { word: "dashboard", section: "Looking", load: () => import("./commands/dashboard.js") },
  { word: "inbox", section: "Looking", load: () => import("./commands/inbox.js") },
  { word: "graph", section: "Looking", load: () => import("./commands/graph.js") },
  { word: "logs", section: "Looking", load: () => import("./commands/logs.js") },
  { word: "history", section: "Looking", load: () => import("./commands/history.js") },
  { word: "evidence-log", section: "Looking", load: () => import("./commands/history.js") },
  { word: "review-packet", section: "Looking", load: () => import("./commands/report.js") },
  { word: "report", section: "Looking", load: () => import("./commands/report.js") },
  { word: "check", section: "Looking", load: () => import("./commands/check.js") },
  { word: "refresh-state", section: "Looking", load: () => import("./commands/status.js") },
  { word: "doctor", section: "Looking", load: () => import("./commands/doctor.js") },
  ...WORKFLOWS.map(
    ({ name, summary, commands }): Entry => ({ word: name, section: "Workflows", summary, load: commands }),
  ),
  {
    word: "extension",
    section: "Workflows",
    summary: "Add, grant and call providers",
    load: () => import("./commands/extension.js"),
  },
  { word: "demo", section: "Setting up", load: () => import("./commands/demo.js") },
  {
    word: "store",
    section: "Setting up",
    summary: "Move a project between its files and PostgreSQL",
    load: () => import("./commands/store.js"),
  },
  {
    word: "notify",
    section: "Setting up",
    summary: "Be told when a question appears or a goal ends",
    load: () => import("./commands/notify.js"),
  },
  { word: "install", section: "Setting up", load: () => import("./commands/install.js") },
  { word: "uninstall", section: "Setting up", load: () => import("./commands/install.js") },
  { word: "hook", section: "Setting up", load: () => import("./commands/hook.js") },
  { word: "mcp", section: "Setting up", load: () => import("./commands/mcp.js") },
  { word: "heartbeat-prompt", section: "Setting up", load: () => import("./commands/schedule.js") },
  { word: "schedule", section: "Setting up", load: () => import("./commands/schedule.js") },
  { word: "completion", section: "Setting up", load: () => import("./commands/schedule.js") },
  { word: "connect", section: "Setting up", load: () => import("./commands/connect.js") },
  { word: "backup", section: "Setting up", load: () => import("./commands/backup.js") },
  { word: "restore", section: "Setting up", load: () => import("./commands/backup.js") },
  {
    word: "agent",
    section: "Setting up",
    summary: "Register and list agents",
    load: () => import("./commands/roster.js"),
  },
];

export async function commandsOf({ word, load }: Entry): Promise<Command[]> {
  return (await load()).commands.filter(({ name }) => name.split(" ")[0] === word);
}

/** Named here, so that the everyday bundles leave it out as they do the other commands. */
export const loadPythonDialect = (): Promise<typeof import("./commands/python.js")> => import("./commands/python.js");
