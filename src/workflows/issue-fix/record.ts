// The workflow's record of a goal, and the local git that it refers to.

import type { Need } from "../../kernel/retention.js";
import type { Board } from "../../kernel/todo/board.js";
import { placeOf, type Session } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { tryGit } from "../../system/git.js";
import { type Fix, factId, pushedHead, short, todoIds } from "./rules/model.js";

export interface Loaded {
  fix: Fix;
  board: Board;
  /** The finished records that have to be loaded for a commit of this workflow's steps. */
  need: Need;
}

export const mergeKey = (fix: Fix): string => `${fix.goal}-merge-${short(pushedHead(fix) ?? "")}`;

export async function load(session: Session, goal: string): Promise<Loaded | undefined> {
  const facts = [factId(goal)];
  const fact = (await lookAt(session, { need: { facts } })).state.facts.get(factId(goal));
  if (!fact) return undefined;
  const fix = { ...(fact.data as Fix), version: fact.version };
  const need = { facts, todos: Object.values(todoIds(fix)), effects: [mergeKey(fix)], agents: [session.actor.id] };
  return { fix, need, board: await lookAt(session, { need }) };
}

/** What git prints, or nothing if it fails. */
export function gitSays(session: Session, ...args: string[]): string | undefined {
  const { ok, stdout } = tryGit(placeOf(session), args);
  return (ok && stdout.trim()) || undefined;
}

export function tipOf(session: Session, branch: string): string | undefined {
  return gitSays(session, "rev-parse", "--quiet", "--verify", `refs/heads/${branch}`);
}
