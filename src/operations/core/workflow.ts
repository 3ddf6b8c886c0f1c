// What the operations know of a workflow. Workflows are built on the operations, so no operation imports one:
// a front end puts the list of workflows in the session.
import type { Reply } from "../../extensions/protocol.js";
import type { Step } from "../../kernel/decide.js";
import type { Todo } from "../../kernel/model.js";
import type { Need } from "../../kernel/retention.js";
import type { State } from "../../kernel/state.js";
import type { Preset } from "../plans/patterns.js";

/** Steps for the kernel to decide on, and the finished records that those steps refer to. */
export interface Proposal {
  steps: Step[];
  need: Need;
}

/**
 * The parts of a workflow that operations call. Each part is a module that loads when it is first needed.
 * `Session` is a parameter because the session's own type holds a list of these.
 */
export interface WorkflowHooks<Session> {
  /** Monitors store this name in `Monitor.workflow`, so it never changes. */
  name: string;
  /** For a workflow that works in the person's checkout: the id of the fact that it keeps for each of its goals. */
  recordOf?(goalId: string): string;
  /** It commits and publishes its goals' work, which leaves nothing for `loopx deliver`. */
  deliversItself?: boolean;
  /**
   * Set if its todos are stages that pass whatever their verdict, and cannot be done twice. It is the command that gives the
   * verdicts.
   */
  verdictsCommand?: string;
  /** The plan files that `loopx preset` offers. */
  loadPresets?(): Promise<{ presets: Preset[] }>;
  /** Turns the reply to a probe of one of the workflow's monitors into steps. */
  loadWatch?(): Promise<{ reaction(session: Session, monitor: Todo, reply: Reply): Promise<Proposal> }>;
}

/** The workflows that keep a record for this goal. The state has to hold those records. */
export function workflowsIn<Session>(
  workflows: readonly WorkflowHooks<Session>[],
  { facts }: State,
  goalId: string,
): WorkflowHooks<Session>[] {
  return workflows.filter(({ recordOf }) => recordOf && facts.has(recordOf(goalId)));
}
