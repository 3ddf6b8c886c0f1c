// The steps of a study after its start: propose, record, promote, and looking at it.

import { isRevision } from "../../kernel/revision.js";
import { matcher } from "../../kernel/scope/scope.js";
import { listed } from "../../kernel/words.js";
import { type InputOf, id, jsonObject, object, optional, parse, text } from "../../operations/core/input.js";
import { type Session, warn } from "../../operations/core/session.js";
import { observeWorkspace } from "../../operations/core/transact.js";
import { goalOf } from "../../operations/views/goal.js";
import { refused } from "../../system/errors.js";
import { BOARD_HINT, findStudy, hypothesisIn, type Loaded, loadStudy } from "./graph.js";
import { measure } from "./measure.js";
import { type Hypothesis, isSameVersion, type Split, type Version } from "./rules/model.js";
import { conclude, type Finding, propose } from "./rules/steps.js";
import { judge } from "./rules/verdict.js";
import { commitStage, endTurn, inTurn, isOpen, requireClaimable, resultOf, type StageResult } from "./turns.js";
import { changesFrom, filesOf, keep, layOut, refuseIfTampered, type Snapshot, snapshot } from "./versions.js";
import { type StudyView, studyView } from "./view.js";

export async function showStudy(session: Session): Promise<{ study: StudyView }> {
  return { study: studyView(await loadStudy(session)) };
}

const proposeInput = () => object({ text: text() });

export async function proposeHypothesis(session: Session, input: InputOf<typeof proposeInput>): Promise<StageResult> {
  const given = parse(proposeInput(), input);
  const loaded = await loadStudy(session);
  const wording = (idea: string): string => idea.toLowerCase().replace(/\s+/g, " ");
  const same = loaded.hypotheses.find((hypothesis) => wording(hypothesis.text) === wording(given.text));
  if (same?.status === "proposed") return resultOf(loaded, same.id);
  if (same) throw refused("already_tried", `That is ${same.id}, which was ${same.status}: ${same.outcome}`, BOARD_HINT);
  const { todo, hypotheses } = loaded.study;
  await requireClaimable(session, loaded, todo);
  const result = await commitStage(
    session,
    loaded,
    `h${hypotheses + 1}`,
    propose(loaded, given.text, session.actor.id),
  );
  await endTurn(session, loaded, todo, result.hypothesis);
  return result;
}

export interface Decided extends StageResult {
  /** Files that were put back to the baseline after a rejection. */
  restored: string[];
}

interface Trial {
  hypothesis: Hypothesis;
  split: Split;
  files: Snapshot;
  version: Version;
  /** The caller's reason for rejecting the hypothesis without measuring it. */
  dismissal?: string;
}

async function find(
  session: Session,
  { board, study }: Loaded,
  { split, files, version, dismissal }: Trial,
): Promise<Finding> {
  if (dismissal !== undefined) return { version, dismissal: `${session.actor.id} says: ${dismissal}` };
  const { protocol, baseline } = study;
  const before = { files: await filesOf(session, baseline), config: baseline.config };
  session.log(
    `measuring: ${protocol.repeats} runs each of the baseline and the candidate${split === "holdout" ? ", held out" : ""}\n`,
  );
  const samples = await measure(session, goalOf(board, study.goal), protocol, split, before, {
    files,
    config: version.config,
  });
  const against = { revision: baseline.revision, config: baseline.config };
  const verdict = judge(protocol, samples);
  return { version, experiment: { ...samples, split, at: Date.now(), by: session.actor.id, against, verdict } };
}

async function decide(session: Session, loaded: Loaded, trial: Trial): Promise<Decided> {
  const { hypothesis, files } = trial;
  if (session.dryRun) return { ...resultOf(loaded, hypothesis.id), restored: [] };
  const finding = await inTurn(session, loaded, () => find(session, loaded, trial));
  // Another agent may have proposed a hypothesis meanwhile, which is harmless. A result that was recorded meanwhile
  // makes this measurement stale.
  const fresh = (await findStudy(session, loaded.study.goal)) as Loaded;
  const results = ({ hypotheses }: Loaded): string =>
    hypotheses.flatMap(({ id, status }) => (status === "proposed" ? [] : [id, status])).join();
  if (results(fresh) !== results(loaded))
    throw refused(
      "stale_evidence",
      "Another result was recorded while this one was measured, so this one was not.",
      BOARD_HINT,
    );
  const steps = conclude(fresh, hypothesis, finding, (todo) => isOpen(fresh, todo));
  const result = await commitStage(session, fresh, hypothesis.id, steps);
  let restored: string[] = [];
  if (result.hypothesis.status === "rejected") {
    if (isRevision(files.revision, (await observeWorkspace(session)).revision))
      restored = await layOut(session, files, await filesOf(session, fresh.study.baseline));
    else warn(session, "files changed during the measurement, so they were not put back to the baseline.");
  }
  await endTurn(session, fresh, hypothesis.todo, result.hypothesis);
  return { ...result, restored };
}

const recordInput = () => object({ id: optional(id()), config: optional(jsonObject()), giveUp: optional(text()) });

/** Measures the workspace against the baseline, on the development split. */
export async function recordExperiment(session: Session, input: InputOf<typeof recordInput> = {}): Promise<Decided> {
  const given = parse(recordInput(), input);
  const loaded = await loadStudy(session);
  const { study, hypotheses } = loaded;
  const hypothesis = hypothesisIn(loaded, given.id, "proposed");
  const waiting = hypotheses.find(({ status }) => status === "passed");
  if (waiting)
    throw refused("wrong_stage", `${waiting.id} may become the baseline, so it has to be judged first.`, BOARD_HINT);
  await requireClaimable(session, loaded, hypothesis.todo);
  const files = await snapshot(session);
  if (given.giveUp === undefined) {
    await refuseIfTampered(session, study, files);
    const { scope } = goalOf(loaded.board, study.goal);
    const paths = changesFrom(session, await filesOf(session, study.baseline), files).map(({ path }) => path);
    const outOfScope = scope ? paths.filter((path) => !matcher(scope)(path)) : [];
    if (outOfScope.length > 0)
      throw refused(
        "out_of_scope",
        `These changes are outside the goal's scope: ${listed(outOfScope, 20)}. Undo them first.`,
        BOARD_HINT,
      );
  }
  const version = await keep(session, files, { ...study.baseline.config, ...given.config });
  if (given.giveUp === undefined) {
    if (isSameVersion(version, study.baseline))
      throw refused(
        "no_evidence",
        `The files and the configuration are the baseline's. Make the change of ${hypothesis.id} first.`,
        BOARD_HINT,
      );
    // Measuring the same thing until it wins would promote noise.
    const twin = hypotheses.find(
      (other) => other.experiments.some(({ failure }) => !failure) && isSameVersion(version, other.version),
    );
    if (twin)
      throw refused("already_tried", `These files and this configuration were measured as ${twin.id}.`, BOARD_HINT);
  }
  return decide(session, loaded, { hypothesis, split: "dev", files, version, dismissal: given.giveUp });
}

const promoteInput = () => object({ id: optional(id()), reject: optional(text()) });

/** Measures a hypothesis that passed once more, on the held-out split. If it passes again it is the baseline. */
export async function promoteHypothesis(session: Session, input: InputOf<typeof promoteInput> = {}): Promise<Decided> {
  const given = parse(promoteInput(), input);
  const loaded = await loadStudy(session);
  const hypothesis = hypothesisIn(loaded, given.id, "passed");
  if (hypothesis.by === session.actor.id)
    throw refused(
      "self_review",
      `${hypothesis.by} proposed ${hypothesis.id}, so another agent has to judge it. A person starts one: a new host session, or "loopx run --agent-id reviewer --host HOST".`,
      BOARD_HINT,
    );
  await requireClaimable(session, loaded, hypothesis.todo);
  const files = await snapshot(session);
  await refuseIfTampered(session, loaded.study, files);
  const { revision, config } = hypothesis.version as Version;
  if (!isRevision(revision, files.revision)) {
    const message = `${hypothesis.id} passed at revision ${revision}, and the workspace is at ${files.revision}.`;
    throw refused("stale_evidence", message, `loopx research restore ${hypothesis.id}`);
  }
  const version = await keep(session, files, config);
  return decide(session, loaded, { hypothesis, split: "holdout", files, version, dismissal: given.reject });
}

const restoreInput = () => object({ id: optional(id()) });

/** Lays out the files of a hypothesis, or of the baseline, unless that would lose work. */
export async function restoreVersion(
  session: Session,
  input: InputOf<typeof restoreInput> = {},
): Promise<{ revision: string; restored: string[] }> {
  const given = parse(restoreInput(), input);
  const loaded = await loadStudy(session);
  const { origin, baseline } = loaded.study;
  const target = given.id === undefined ? baseline : hypothesisIn(loaded, given.id).version;
  if (!target) throw refused("wrong_stage", `${given.id} has not been tried, so it has no files.`, BOARD_HINT);
  const now = await snapshot(session);
  const kept = [origin, ...loaded.hypotheses.map(({ version }) => version)];
  if (now.uncommitted.length > 0 && !kept.some((version) => isRevision(version?.revision, now.revision))) {
    const message = "The workspace has changes that neither git nor the study holds. Commit or stash them first.";
    throw refused("unsaved_changes", message, "git status");
  }
  return { revision: target.revision, restored: await layOut(session, now, await filesOf(session, target)) };
}
