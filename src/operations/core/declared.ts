import { identify } from "../../hosts/identity.js";
import type { Session } from "./session.js";

/** The caller's id if it was named, by --agent-id or LOOPX_AGENT, and not detected. */
export function declaredAgent({ actor, env }: Session): string | undefined {
  const detected = identify(env);
  return env.LOOPX_AGENT || actor.id !== detected.id || actor.person !== detected.person ? actor.id : undefined;
}
