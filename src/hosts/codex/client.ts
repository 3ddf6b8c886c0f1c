// Codex CLI, headless. Its sandbox confines commands, so it takes no list of them.
import { MINUTE_MS } from "../../kernel/limits.js";
import { type Client, type Denial, type Launch, liftedBy, type Reader, type Reading, readOutput } from "../client.js";
import { verdictOfMessage } from "../wordings.js";
import { home } from "./home.js";
import { followTokens, tokensOf, type Usage } from "./rollout.js";
import { windowsSandbox } from "./windows.js";

interface Item {
  type?: string;
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  status?: string;
  server?: string;
  tool?: string;
  changes?: { path?: string }[];
}

interface Event {
  type?: string;
  message?: string;
  item?: Item;
  error?: { message?: string };
  thread_id?: string;
  usage?: Usage;
}

/** The stream does not mark what the sandbox refused; only the command's own complaint shows it. */
const REFUSALS: [sign: RegExp, denial: (what: string) => Denial][] = [
  [/Read-only file system|EROFS/, (what) => ({ what, remedy: "-- --add-dir FOLDER" })],
  [
    /(connect|listen) EPERM|EAI_AGAIN|Could not resolve host|Temporary failure in name resolution/,
    (what) => liftedBy(what, ["network"]),
  ],
];

/** With no network Codex retries for ever, after 5, 10, 20 seconds and so on. This many notices in a row are an outage. */
const LAST_NETWORK_NOTICE = 4;

/** Codex words a reset in local time, to the minute, and with a date only if that is not today. */
export function resetTimeOf(message: string, now: number): number | undefined {
  const [, day, hour, minute, half] =
    /try again at (?:(\w{3,9} \d\d?)(?:st|nd|rd|th)?,? \d{4},? )?(\d\d?):(\d\d)\s?([AP])M/i.exec(message) ?? [];
  if (hour === undefined) return undefined;
  const at = new Date(day ? `${day} ${/try again at .*?(\d{4})/i.exec(message)?.[1]}` : now);
  at.setHours((Number(hour) % 12) + (half?.toUpperCase() === "P" ? 12 : 0), Number(minute), 0, 0);
  const reset = at.getTime() + MINUTE_MS;
  return reset > now ? reset : undefined;
}

function completed(item: Item, reading: Reading, launch: Launch): string[] {
  readOutput(launch, reading, item.aggregated_output ?? "");
  if (item.type === "command_execution" && item.status === "failed" && !launch.sandboxed) {
    const denial = REFUSALS.find(([sign]) => sign.test(item.aggregated_output ?? ""))?.[1];
    if (denial) reading.denials.push(denial(`$ ${item.command}`));
  }
  if (item.type === "file_change") return (item.changes ?? []).map(({ path }) => `Edit ${path}`);
  if (item.type === "mcp_tool_call") return [`${item.server} ${item.tool}`];
  return item.type === "agent_message" && item.text ? [item.text] : [];
}

function reader(launch: Launch): Reader {
  let networkNotices = 0;
  let tokensSoFar: (() => number | undefined) | undefined;
  return (event: Event, reading) => {
    const { type, item = {}, message = "" } = event;
    if (event.thread_id && launch.env) tokensSoFar = followTokens(home(launch.env).folder, event.thread_id);
    reading.tokens = tokensSoFar?.() ?? reading.tokens;
    if (type === "error") {
      // These are retries and warnings. Only `turn.failed` says that the client has given up.
      const cause = /^Reconnecting[^(]*\((.*)\)$/s.exec(message)?.[1];
      const verdict = verdictOfMessage(cause ?? message);
      if (cause && verdict.outcome === "unavailable" && !reading.acted) reading.verdict = verdict;
      if (message.includes("waiting for network") && ++networkNotices >= LAST_NETWORK_NOTICE)
        reading.verdict = { outcome: "outage", message: cause ?? message };
      return [message];
    }
    if (item.type && item.type !== "error") {
      reading.acted = true;
      networkNotices = 0;
    }
    if (type === "item.started" && item.command) return [`$ ${item.command}`];
    if (type === "item.completed") return completed(item, reading, launch);
    if (type === "turn.completed") {
      reading.tokens = tokensOf(event.usage) ?? reading.tokens;
      reading.verdict = { outcome: "succeeded" };
    }
    if (type === "turn.failed") {
      const reason = event.error?.message ?? "its turn failed";
      reading.verdict = verdictOfMessage(reason);
      if (reading.verdict.outcome === "rate_limited") reading.resetAt = resetTimeOf(reason, Date.now());
    }
    return [];
  };
}

export const client: Client = {
  start: ({ prompt, model, tools, workspace, stateDir, args, sandboxed, env }) => ({
    args: [
      ...["exec", "--json", "--skip-git-repo-check"],
      // Codex refuses a flag that is given twice.
      ...(args.some((arg) => /^(-s|--sandbox(=.*)?)$/.test(arg))
        ? []
        : ["--sandbox", sandboxed ? "danger-full-access" : "workspace-write"]),
      // From a linked worktree, the state is outside Codex's sandbox. That one cannot start inside loopx's.
      ...(sandboxed ? [] : ["--add-dir", stateDir]),
      // Codex reads a project's settings only in a folder that it trusts, and cannot tell whose worktree a confined one is.
      ...(sandboxed ? ["-c", `projects={${JSON.stringify(workspace)}={trust_level="trusted"}}`] : []),
      ...windowsSandbox(workspace, env),
      // A login shell would reset PATH, and lose loopx.
      ...["-c", "allow_login_shell=false"],
      // Nobody is there to approve a step outside the sandbox, and Codex would warn of that on every turn.
      ...["-c", "approval_policy=never"],
      ...(tools.includes("network") ? ["-c", "sandbox_workspace_write.network_access=true"] : []),
      ...(model ? ["--model", model] : []),
      ...args,
      "-",
    ],
    input: prompt,
  }),
  reader,
};
