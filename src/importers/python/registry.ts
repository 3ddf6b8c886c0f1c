// registry.json: the goals, their agents and their quota.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { HOUR_MS } from "../../kernel/limits.js";
import { count, glob, id, list, name, optional, text, weight } from "../../operations/core/input.js";
import { faultAt, readText } from "../source.js";
import { jsonAt } from "./json.js";

export interface RegisteredGoal {
  id: string;
  stateFile: string;
  paused: boolean;
  agents: string[];
  scope?: string[];
  guards?: string[];
  /** The goal's quota. It has no `slots` if the source paused the goal by setting its slots to zero. */
  quota: { slots?: number; windowMs: number };
}

const agentName = (agent: unknown): unknown => {
  const fields = Object(agent) as Record<string, unknown>;
  return fields.id ?? fields.agent_id ?? fields.name ?? agent;
};

const schema = () =>
  z.object({
    common_runtime_root: optional(text()),
    goals: z.array(
      z.object({
        id: id(),
        repo: optional(text()),
        state_file: text(),
        guards: optional(list(text())),
        activation: optional(z.object({ state: optional(text()) })),
        coordination: optional(
          z.object({
            registered_agents: optional(z.array(z.pipe(z.transform(agentName), name() as z.ZodMiniType<string>))),
            write_scope: optional(list(glob())),
          }),
        ),
        quota: optional(
          z.object({
            compute: optional(z.number().check(z.gte(0))),
            window_hours: optional(weight()),
            slot_minutes: optional(weight()),
            allowed_slots: optional(count()),
          }),
        ),
      }),
    ),
  });

export function readRegistry(file: string): { goals: RegisteredGoal[]; runtimeRoot?: string } {
  const registry = jsonAt(schema(), readText(file), { file });
  const root = dirname(dirname(file));
  const seen = new Set<string>();
  const goals = registry.goals.map((goal): RegisteredGoal => {
    if (seen.has(goal.id)) throw faultAt({ file }, `the goal "${goal.id}" is listed twice.`);
    seen.add(goal.id);
    const { compute = 1, window_hours: hours = 24, slot_minutes: minutes = 1, allowed_slots } = goal.quota ?? {};
    const slots = allowed_slots ?? Math.round(((hours * 60) / minutes) * compute);
    // The recorded folder is the second choice: in a project that was copied, it names the original.
    const places = [root, goal.repo ?? root].map((folder) => resolve(root, folder, goal.state_file));
    const { registered_agents: agents = [], write_scope: scope } = goal.coordination ?? {};
    return {
      id: goal.id,
      stateFile: places.find((place) => existsSync(place)) ?? (places[0] as string),
      paused: goal.activation?.state === "stopped" || compute === 0 || slots === 0,
      agents,
      scope: scope?.length ? scope : undefined,
      guards: goal.guards?.length ? goal.guards : undefined,
      quota: { slots: slots || undefined, windowMs: Math.round(hours * HOUR_MS) },
    };
  });
  return { goals, runtimeRoot: registry.common_runtime_root && resolve(root, registry.common_runtime_root) };
}
