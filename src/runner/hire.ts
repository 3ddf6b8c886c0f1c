// From the flags of a run to its crew.
import { HOSTS } from "../hosts/hosts.js";
import { identify } from "../hosts/identity.js";
import { type HostChoice, hostsIn, labelOf } from "../operations/core/host-list.js";
import type { Session } from "../operations/core/session.js";
import { usageError } from "../system/errors.js";
import type { Crew } from "./crew.js";
import { hostWorker } from "./host-worker.js";
import { shellLineWorker, shellWorker } from "./shell-worker.js";
import type { TurnPlan } from "./turn.js";
import type { Worker } from "./worker.js";

export interface Wanted {
  worker?: Worker;
  command?: string[];
  host?: string;
  model?: string;
  allow?: string[];
  planHost?: string;
  reviewHost?: string;
  reviewCommand?: string;
}

/** The hosts of each role. Throws if the flags do not fit together. */
export function choicesOf({
  host,
  model,
  planHost,
  reviewHost,
}: Omit<Wanted, "allow">): [HostChoice[], HostChoice[], HostChoice[]] {
  const [workers = [], planners = [], reviewers = []] = [host, planHost, reviewHost].map((list) =>
    list ? hostsIn(list) : [],
  );
  if (model && !host) throw usageError("--model needs --host.");
  if (model && (workers.length > 1 || workers[0]?.model))
    throw usageError(
      "--model is for one host without a model. In a list, write each model after its host, as HOST:MODEL.",
    );
  if (!host && [...planners, ...reviewers].some(({ name }) => !HOSTS[name].program))
    throw usageError('The words after "--" are the worker here, so they cannot also name another host\'s agent.');
  return [workers.map((choice) => ({ ...choice, model: choice.model ?? model })), planners, reviewers];
}

/** An agent is named after its host, so that two hosts count as two agents. An id that the caller chose is kept. */
function agentOf({ actor, env }: Session, host: string): string {
  if (actor.id !== identify({ ...env, LOOPX_AGENT: undefined }).id) return actor.id;
  return actor.person ? `${host}@${actor.machine}` : `${host}-for-${actor.id}`;
}

/**
 * `planFor` gives what all turns have in common. With `reviewsItself`, the workers also take reviews, as other agents,
 * unless a reviewer is named. Throws if a program is not installed.
 */
export function hire(
  session: Session,
  wanted: Wanted,
  planFor: (worker: Worker) => Omit<TurnPlan, "agentId">,
  reviewsItself: boolean,
): Crew {
  const { worker, command = [], allow, reviewCommand } = wanted;
  const [working, planning, reviewing] = choicesOf(wanted);
  // The words after "--" belong to a host that has no program of its own, or else to the first one.
  const addressed = [...working, ...planning, ...reviewing].find(({ name }) => !HOSTS[name].program) ?? working[0];
  const hosted = (choice: HostChoice): TurnPlan => {
    const args = choice.name === addressed?.name ? command : [];
    const { worker: does, ...limits } = hostWorker(session, choice.name, { model: choice.model, allow, args });
    const named = { host: labelOf(choice), agentId: agentOf(session, choice.name) };
    return { ...planFor(does), ...limits, ...named, pushesBack: true, endsProcesses: true };
  };
  const workers =
    working.length > 0
      ? working.map(hosted)
      : [{ ...planFor(worker ?? shellWorker(session, command)), agentId: session.actor.id }];
  const planners = planning.map(hosted);
  const [{ agentId }] = workers as [TurnPlan];
  const named =
    reviewCommand === undefined ? reviewing.map(hosted) : [{ ...planFor(shellLineWorker(reviewCommand)), agentId }];
  const isAuthor = (id: string): boolean => workers.some((plan) => plan.agentId === id);
  // A review that ends without a verdict has accepted nothing.
  const reviewers = (named.length > 0 || !reviewsItself ? named : workers).map((plan) => ({
    ...plan,
    doneOnSuccess: false,
    agentId: isAuthor(plan.agentId) ? `${plan.agentId.slice(0, 100)}-review` : plan.agentId,
  }));
  return {
    workers,
    ...(planners.length > 0 && { planners }),
    ...(reviewers.length > 0 && { reviewers, reviewsAll: named.length > 0 }),
  };
}
