// Hooks run outside the host's sandbox and permissions, so they only look: no probe or check runs from here.
import type { HookCall } from "../../../hosts/hooks/call.js";
import type { Turn } from "../../../kernel/model.js";
import { bestEffort } from "../../../system/errors.js";
import { inert } from "../../../system/text.js";
import { actingAs, isConnected, type Session, storeOf } from "../../core/session.js";
import { shouldRun } from "../../status/should-run.js";
import type { Packet } from "../../views/packet.js";
import { forgetOldSessions, isFirstDelivery, takeContinuation } from "./ledger.js";

const WRITE_BACK =
  'Write back with `loopx todo complete --note "SUMMARY"`, or if it is not finished `loopx todo update --note "HANDOFF"`, then run `loopx quota spend-slot`.';

/** Hooks answer only in a loopx project, and never a worker of `loopx run`, which has to stop after one turn. */
const getsReplies = (session: Session): boolean => isConnected(session) && session.actor.turn === undefined;

const agentIdAdvice = ({ protocol, agentId }: HookCall): string | false =>
  protocol.needsAgentId && `In this conversation, add \`--agent-id ${agentId}\` to every loopx command.`;

/** The latest turn that this host session claimed, under whatever name. */
async function joinedTurn(session: Session, call: HookCall): Promise<Turn | undefined> {
  const store = await storeOf(session);
  const latest = [...(await store.read()).state.agents.values()].flatMap(({ turn }) => turn ?? []);
  const { turns } = (await store.read({ turns: latest })).state;
  return latest
    .flatMap((id) => turns.get(id) ?? [])
    .filter((turn) => turn.session === call.sessionId || (call.protocol.needsAgentId && turn.agent === call.agentId))
    .sort((a, b) => b.claimedAt - a.claimedAt)[0];
}

function packetAs(session: Session, call: HookCall, turn: Turn | undefined): Promise<Packet> {
  const caller = actingAs(session, {
    id: turn?.agent ?? (session.env.LOOPX_AGENT || call.agentId),
    person: false,
    session: call.sessionId,
    ...(turn && { workspace: turn.workspace, turn: turn.status === "open" ? turn.id : undefined }),
  });
  return shouldRun({ ...caller, goalId: turn?.goal ?? session.goalId }, { poll: false });
}

const message = (...lines: (string | false)[]): string => inert(lines.filter(Boolean).join("\n"));

/** The packet, for a session that starts, resumes or was compacted. */
export async function sessionStarted(session: Session, call: HookCall): Promise<object | undefined> {
  if (!getsReplies(session) || !isFirstDelivery(session, "start", call)) return undefined;
  await bestEffort(() => forgetOldSessions(session));
  const turn = await joinedTurn(session, call);
  const packet = await packetAs(session, call, turn);
  const role =
    turn?.status === "open"
      ? `You hold an open turn on todo ${turn.todo}. ${WRITE_BACK}`
      : turn && turn.status !== "released"
        ? "This session works on that goal. Begin each turn with `loopx quota should-run`."
        : "This session has not joined that goal. Work on it only if the user asks you to.";
  const hasGoal = packet.reason !== "no_goal" && packet.reason !== "goal_closed";
  const text = message(
    hasGoal && `This project has a loopx goal. Its decision packet:\n${JSON.stringify(packet)}\n${role}`,
    agentIdAdvice(call),
  );
  return text ? call.protocol.contextReply(text) : undefined;
}

/** The next instruction, for a session that joined the goal and may go on. Releasing its turn leaves the goal. */
export async function sessionStopping(session: Session, call: HookCall): Promise<object | undefined> {
  if (!getsReplies(session) || call.mustStop) return undefined;
  const turn = await joinedTurn(session, call);
  if (!turn || turn.status === "released") return undefined;
  const packet = await packetAs(session, call, turn);
  if (!packet.should_run || !isFirstDelivery(session, "stop", call)) return undefined;
  if (!takeContinuation(session, call, `${turn.id} ${turn.status}`)) return undefined;
  const step =
    packet.reason === "turn_open"
      ? `Your loopx turn on todo ${turn.todo} is still open.`
      : `The loopx goal has more work. Run \`${packet.next ?? "loopx todo claim"}\`, and do that one todo.`;
  return call.protocol.continueReply(message(`${step} ${WRITE_BACK}`, agentIdAdvice(call), JSON.stringify(packet)));
}
