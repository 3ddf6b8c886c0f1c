// Reads a call of `loopx hook`, whichever host sent it.
import type { Environment } from "../../system/caller.js";
import { usageError } from "../../system/errors.js";
import { HOST_NAMES, HOSTS } from "../hosts.js";
import { hostAgentId } from "../identity.js";
import { EVIDENCE, type HookFacts, type HookProtocol, type Payload, textOf } from "./protocol.js";

export interface HookCall extends HookFacts {
  /** The protocol of the host that called, which also shapes the reply. */
  protocol: HookProtocol;
  sessionId: string;
  /** The id that the session's agent has unless it was given another. */
  agentId: string;
  cwd: string | undefined;
  /** True when the session must not be continued: the user interrupted, the host failed, or the agent may only plan. */
  mustStop: boolean;
}

export async function readHookCall(stdin: string, env: Environment): Promise<HookCall> {
  const payload: Payload = Object(JSON.parse(stdin.trim()));
  const hosts = await Promise.all(
    HOST_NAMES.map(async (name) => ({ name, protocol: await HOSTS[name].loadHooks?.() })),
  );
  const [sender] = EVIDENCE.flatMap((sign) =>
    hosts.filter(({ protocol }) => protocol?.evidence(payload, env) === sign),
  );
  const facts = sender?.protocol?.read(payload);
  if (!sender?.protocol || !facts?.sessionId) throw usageError("The host's JSON names no session.");
  return {
    ...facts,
    protocol: sender.protocol,
    sessionId: facts.sessionId,
    agentId: hostAgentId(sender.name, facts.sessionId),
    cwd: textOf(payload.cwd) ?? textOf([payload.workspace_roots].flat()[0]),
    mustStop: payload.status === "aborted" || payload.status === "error" || payload.permission_mode === "plan",
  };
}
