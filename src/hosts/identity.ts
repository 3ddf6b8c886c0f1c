// Who is calling: an agent of a host, a CI job or a person. These signs prevent accidents; they do not prove identity.
import { ciJob, type Environment, userName } from "../system/caller.js";
import { machineName } from "../system/platform/machine.js";
import type { HostIdentity } from "./host.js";
import { HOST_NAMES, HOSTS } from "./hosts.js";

export interface Identity {
  id: string;
  person: boolean;
  machine: string;
  /** The host's session, which shows that a caller is the one that claimed a turn. */
  session?: string;
  /** The caller runs inside an agent host. */
  hosted?: boolean;
  /** That host, or the one after which the agent is named. */
  hosts?: string[];
}

/** In the order in which they are tried. The last is for any other agent that announces itself. */
const IDENTITIES: (HostIdentity & { name: string })[] = [
  ...HOST_NAMES.map((name) => ({ name, variables: [], ...HOSTS[name].identity })).sort(
    (a, b) => (b.precedence ?? 0) - (a.precedence ?? 0),
  ),
  { name: "agent", variables: ["AI_AGENT"] },
];

export const OWN_VARIABLES = [
  "LOOPX_AGENT",
  "LOOPX_PROJECT",
  "LOOPX_GOAL",
  "LOOPX_TODO",
  "LOOPX_TURN",
  "LOOPX_CLAIM",
  "LOOPX_RUNNER",
];

/** An agent's id: the name of its host, and eight characters of its session id if it has one. */
export function hostAgentId(host: string, session: string | undefined): string {
  const plain = session?.replace(/[^a-z0-9]/gi, "");
  if (!plain) return host;
  const fromEnd = IDENTITIES.find(({ name }) => name === host)?.distinctEnd === "end";
  return `${host}-${fromEnd ? plain.slice(-8) : plain.slice(0, 8)}`;
}

export function identify(env: Environment, declared = env.LOOPX_AGENT || undefined): Identity {
  const host = IDENTITIES.find(({ variables }) => variables.some((name) => env[name]));
  const session = host?.sessionVariables?.map((name) => env[name]).find(Boolean);
  const machine = machineName(env);
  const agent = declared ?? (host ? hostAgentId(host.name, session) : ciJob(env, machine));
  const used = HOST_NAMES.find((name) => name === (host?.name ?? agent?.split(/[-@]/)[0]));
  return {
    id: agent ?? `${userName(env)}@${machine}`,
    person: agent === undefined,
    machine,
    session,
    hosted: host && true,
    hosts: used && [used],
  };
}

/** The agent of the host that names its session in an MCP call's `_meta`, if any does. */
export function agentOfMcpCall(meta: Record<string, unknown> = {}): { id: string; session: string } | undefined {
  for (const { name, mcpSessionKey } of IDENTITIES) {
    const session = mcpSessionKey && meta[mcpSessionKey];
    if (typeof session === "string" && session !== "") return { id: hostAgentId(name, session), session };
  }
  return undefined;
}

/** The host that gives this name as an MCP client, if any does. */
export function hostOfMcpClient(clientName = ""): string | undefined {
  return IDENTITIES.find(({ mcpClientName }) => mcpClientName?.test(clientName))?.name;
}

/** The environment for a child process that must not be taken for its caller. */
export function withoutCaller(env: Environment): Environment {
  const ofHosts = IDENTITIES.flatMap(({ variables, sandboxVariables = [] }) =>
    variables.filter((name) => !sandboxVariables.includes(name)),
  );
  const dropped = new Set([...OWN_VARIABLES, ...ofHosts]);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.has(name)));
}
