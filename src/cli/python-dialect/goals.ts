// Connecting, configuring and pausing goals, and registering agents.

import { isConnected, type Session } from "../../operations/core/session.js";
import { editGoal, listGoals, pauseGoal, resumeGoal, showGoal, startGoal } from "../../operations/goals/goals.js";
import { setQuota } from "../../operations/goals/quota.js";
import { connect } from "../../operations/project/connect.js";
import { listAgents, registerAgent } from "../../operations/turns/agents.js";
import { usageError } from "../../system/errors.js";
import { type Call, type Input, listOf, type Translation, translation, valued } from "./translation.js";

async function connectGoal({ session, input }: Call<never>): Promise<object> {
  const wasConnected = isConnected(session);
  const goals = wasConnected ? (await listGoals(session)).goals : [];
  const kept = goals.find(({ id }) => id === session.goalId);
  const goalText = input.objective ?? session.goalId;
  const started =
    kept || goalText === undefined ? undefined : await startGoal(session, { goalText, source: listOf(input.goalDoc) });
  const connection = await connect(session, { fresh: Boolean(input.fresh) });
  return {
    ...connection,
    created: !wasConnected,
    goal_id: (kept ?? started?.goal)?.id ?? null,
    registry: null,
    state_file: `${connection.state_dir}/STATUS.md`,
    runtime_root: connection.state_dir,
    state_action: started?.created ? "created" : "kept",
  };
}

async function register(session: Session, ids: string[]): Promise<object> {
  for (const id of ids) await registerAgent(session, { id });
  const { agents } = await listAgents(session, { limit: 0 });
  return { registered_agents: [...new Set([...agents.map(({ id }) => id), ...ids])].sort() };
}

function amount(flag: string, text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d*\.?\d+$/.test(text)) throw usageError(`${flag} is a number that is not negative.`);
  return text === undefined ? undefined : Number(text);
}

/** Compute is the share of the window's minutes that may be turns. A share above zero never rounds to a pause. */
async function configure(session: Session, input: Input): Promise<object> {
  const compute = amount("--quota-compute", input.quotaCompute);
  const hours = amount("--quota-window-hours", input.quotaWindowHours);
  let { goal, quota } = await showGoal(session);
  if (input.writeScope) ({ goal } = await editGoal(session, { scope: listOf(input.writeScope) }));
  if (compute !== undefined || hours !== undefined) {
    const before = quota.window_seconds / 60;
    const minutes = hours === undefined ? before : Math.round(hours * 60);
    const share = compute ?? (quota.allowed_slots ?? before) / before;
    const slots = share === 0 ? 0 : Math.max(1, Math.round(minutes * share));
    ({ quota } = await setQuota(session, { slots, ...(hours !== undefined && { window: `${minutes}m` }) }));
  }
  const agents = await register(session, listOf(input.registeredAgent));
  return { goal_id: goal.id, allowed_slots: quota.allowed_slots, goal, quota, ...agents };
}

export const GOALS: Translation[] = [
  ...["connect", "bootstrap"].map((name) =>
    translation({
      name,
      flags: valued("objective goal-doc"),
      idle: [...valued("adapter-kind adapter-status domain codex-app-heartbeat"), "--force", "--no-onboarding-scan"],
      ownShape: true,
      run: connectGoal,
    }),
  ),
  translation<{ goal: { id: string } }>({
    name: "start-goal",
    idle: valued("host-surface"),
    fields: ({ goal }) => ({ goal_id: goal.id }),
  }),
  translation({
    name: "register-agent",
    previews: true,
    run: ({ session, input }) => {
      if (listOf(input.agents).length === 0) throw usageError("Name the agent with --agent-id.");
      return register(session, listOf(input.agents));
    },
  }),
  translation({
    name: "configure-goal",
    flags: [...valued("quota-compute quota-window-hours"), "--registered-agent <id>…", "--write-scope <glob>…"],
    previews: true,
    run: async ({ session, input }) => {
      // The command makes several commits, so everything that could refuse it is checked before the first.
      const preview = await configure({ ...session, dryRun: true }, input);
      return session.dryRun ? preview : configure(session, input);
    },
  }),
  translation({
    name: "goal-lifecycle",
    flags: valued("operation reason"),
    previews: true,
    run: async ({ session, input: { operation, reason } }) => {
      if (operation !== "stop" && operation !== "resume") throw usageError("--operation is stop or resume.");
      const { goal } = await (operation === "stop" ? pauseGoal : resumeGoal)(session, { note: reason });
      return { goal_id: goal.id, status: goal.status, goal };
    },
  }),
];
