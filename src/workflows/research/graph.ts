// Reading a study out of the project's facts.

import { callersGoal } from "../../kernel/lookup.js";
import type { Need } from "../../kernel/retention.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Session } from "../../operations/core/session.js";
import { accepted, lookAt } from "../../operations/core/transact.js";
import { refused } from "../../system/errors.js";
import {
  type Graph,
  type Hypothesis,
  hypothesisFact,
  STAGES,
  type Study,
  stageTodo,
  studyFact,
} from "./rules/model.js";

export interface Loaded extends Graph {
  board: Board;
  /** What a command on this study has to load. */
  need: Need;
}

export const BOARD_HINT = "loopx research board";

export function graphIn({ state: { facts } }: Board, goal: string): Graph | undefined {
  const study = facts.get(studyFact(goal))?.data as Study | undefined;
  if (!study) return undefined;
  const hypotheses = Array.from({ length: study.hypotheses }, (_, i) => facts.get(hypothesisFact(goal, `h${i + 1}`)));
  return {
    study,
    hypotheses: hypotheses.flatMap((fact) => (fact ? [fact.data as Hypothesis] : [])),
    versions: new Map([...facts.values()].map(({ id, version }) => [id, version])),
  };
}

export async function findStudy(session: Session, goal: string): Promise<Loaded | undefined> {
  const facts = [studyFact(goal)];
  const study = graphIn(await lookAt(session, { need: { facts } }), goal)?.study;
  if (!study) return undefined;
  const ids = Array.from({ length: study.hypotheses + 1 }, (_, i) => `h${i + 1}`);
  const need = {
    facts: [...facts, ...ids.map((id) => hypothesisFact(goal, id))],
    todos: ids.flatMap((id) => STAGES.map((stage) => stageTodo(goal, id, stage))),
  };
  const board = await lookAt(session, { need });
  const graph = graphIn(board, goal) as Graph;
  // A hypothesis that was proposed between the two reads may not be loaded.
  return graph.study.hypotheses === study.hypotheses ? { ...graph, board, need } : findStudy(session, goal);
}

export async function loadStudy(session: Session): Promise<Loaded> {
  const goal = accepted(callersGoal(await lookAt(session), session.goalId));
  const loaded = await findStudy(session, goal.id);
  if (!loaded) throw refused("no_study", `The goal ${goal.id} is not a study.`, "loopx research start --help");
  return loaded;
}

/** The hypothesis that is named, or else the oldest one with this status. */
export function hypothesisIn({ hypotheses }: Graph, id: string | undefined, status?: Hypothesis["status"]): Hypothesis {
  const found = hypotheses.find((hypothesis) =>
    id === undefined ? hypothesis.status === status : hypothesis.id === id,
  );
  if (!found && id !== undefined) throw refused("unknown_id", `There is no hypothesis "${id}".`, BOARD_HINT);
  const wanted = status === "passed" ? "waits for promotion" : "waits to be measured";
  if (!found) throw refused("wrong_stage", `No hypothesis ${wanted}.`, BOARD_HINT);
  if (status && found.status !== status)
    throw refused("wrong_stage", `${found.id} is ${found.status}, and this needs one that ${wanted}.`, BOARD_HINT);
  return found;
}
