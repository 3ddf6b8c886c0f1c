// What a person allows for the rest of a goal, by approving a question about denials.
import type { Grant } from "../model.js";

/** All that the grants allow, or nothing if they are empty. */
export function joinGrants(grants: (Grant | undefined)[]): Grant | undefined {
  const all = (field: keyof Grant): string[] => [...new Set(grants.flatMap((grant) => grant?.[field] ?? []))];
  const [allow, write] = [all("allow"), all("write")];
  if (allow.length + write.length === 0) return undefined;
  return { ...(allow.length > 0 && { allow }), ...(write.length > 0 && { write }) };
}
