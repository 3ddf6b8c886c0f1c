import type { Agent } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { commit } from "../core/commit.js";
import { type InputOf, list, name, object, optional, type PageInput, page, pageInput, parse } from "../core/input.js";
import type { Session } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { iso } from "../views/time.js";

interface AgentView {
  id: string;
  capabilities: string[];
  last_seen_at: string;
  /** The todo of its open turn. */
  todo_id: string | null;
}

function agentView({ state }: Board, agent: Agent): AgentView {
  const turn = state.turns.get(agent.turn ?? "");
  return {
    id: agent.id,
    capabilities: agent.capabilities ?? [],
    last_seen_at: iso(agent.seenAt),
    todo_id: turn?.status === "open" ? turn.todo : null,
  };
}

const registerInput = () => object({ id: optional(name()), capability: optional(list(name())) });
type RegisterAgentInput = InputOf<typeof registerInput>;

export async function registerAgent(session: Session, input: RegisterAgentInput = {}): Promise<{ agent: AgentView }> {
  const { id = session.actor.id, capability } = parse(registerInput(), input);
  const { board } = await commit(
    session,
    { type: "registerAgent", id, capabilities: capability },
    { need: { agents: [id] } },
  );
  return { agent: agentView(board, board.state.agents.get(id) as Agent) };
}

export async function listAgents(
  session: Session,
  input: PageInput = {},
): Promise<{ agents: AgentView[]; remaining: number }> {
  const { limit } = parse(pageInput(), input);
  const board = await lookAt(session, { need: { agents: "all" } });
  const { shown, remaining } = page(
    [...board.state.agents.values()].sort((a, b) => b.seenAt - a.seenAt),
    limit,
  );
  return { agents: shown.map((agent) => agentView(board, agent)), remaining };
}
