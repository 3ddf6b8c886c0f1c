// The baseline comparison: running a check that passed on other files too, as few times as will settle the matter.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Check, Doubt, Goal, KnownRun } from "../../kernel/model.js";
import type { Trial, Trials } from "../../kernel/proof/doubts.js";
import { doubtsFrom, failsOnBaseline, hiddenFailures, ranIn, shortRun } from "../../kernel/proof/doubts.js";
import { brief } from "../../kernel/words.js";
import { ignoredIn, withCopy } from "../../system/baseline/copy.js";
import { isSettingsFile, isTestFile, isTestProgram } from "../../system/baseline/names.js";
import { Reach } from "../../system/baseline/reach.js";
import { split } from "../../system/baseline/split.js";
import type { Checkpoints } from "../../system/checkpoints/objects.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { replay } from "../../system/checkpoints/replay.js";
import type { Delta, Entry } from "../../system/checkpoints/trees.js";
import { entriesOf, reversed, treeWith } from "../../system/checkpoints/trees.js";
import { sha256 } from "../../system/digest.js";
import type { Snapshot } from "../checkpoints/snapshot.js";
import { checkpointsOf } from "../checkpoints/snapshot.js";
import type { Session } from "../core/session.js";
import { runCheck } from "./run-check.js";

/** The runs that one command has made, by check and tree, so that it makes none twice. */
export type Memo = Map<string, Trial>;

/** Today's files, and the turns whose changes are in question. */
export interface Subject {
  goal: Goal;
  /** The todo's id, or the goal's. */
  id: string;
  now: Snapshot;
  /** What the turns changed, oldest first. */
  deltas: Delta[];
  /** When the first of them was claimed. */
  since: number;
  /** They ran side by side in worktrees, so two may have changed the same lines. */
  parallel: boolean;
  /** The turns whose files are not here, so that `deltas` lack their changes. */
  unkept: string[];
  /** Those of them that may have changed the baseline. */
  unseen: string[];
  memo: Memo;
  /** No check may run twice on today's files, so whether it passes in a copy is taken from earlier commands. */
  once?: boolean;
}

const digest = (text: string): string => sha256(text).slice(0, 16);

function baselineDigest(files: ReadonlyMap<string, Entry>): string {
  const parts = [...files].filter(([name]) => isTestFile(name) || isSettingsFile(name));
  return digest(
    parts
      .map(([name, { id }]) => `${id} ${name}`)
      .sort()
      .join("\0"),
  );
}

/** What later comparisons need to know of a run. */
export function knownRun(
  check: Check,
  tree: string,
  files: ReadonlyMap<string, Entry>,
  { passed, tests }: Trial,
  inCopy?: boolean,
): KnownRun {
  return { check: digest(check.command), tree, baseline: baselineDigest(files), passed, tests, inCopy };
}

export class Comparison {
  /** The runs that are worth keeping for later comparisons. */
  readonly runs: KnownRun[] = [];
  private readonly checkpoints: Checkpoints;
  private readonly tree: string;
  private readonly files: Map<string, Entry>;
  /** The deltas that lead from today's files to those before the turns. */
  private readonly backwards: Delta[];
  private readonly oldFiles: Map<string, Entry>;
  private readonly ignored: string[];
  /** Tests and a runner's settings that appeared during the turns, where git does not look. */
  private readonly hidden: string[];

  constructor(
    private readonly session: Session,
    private readonly subject: Subject,
  ) {
    const { now, deltas, since, parallel } = subject;
    this.checkpoints = checkpointsOf(session);
    this.tree = now.checkpoint as string;
    this.files = entriesOf(this.checkpoints, this.tree);
    const { deltas: backwards, conflicts } = replay(this.checkpoints, deltas.toReversed().map(reversed), this.files);
    // Where a person has rewritten the same lines since, the file as they left it is the baseline.
    this.backwards = backwards.filter(({ name }) => parallel || !conflicts.includes(name));
    this.oldFiles = new Map(this.files);
    for (const { name, to } of this.backwards) to ? this.oldFiles.set(name, to) : this.oldFiles.delete(name);
    const ignored = ignoredIn({ root: now.root, env: session.env }, this.files);
    const isFresh = (path: string): boolean =>
      (lstatSync(join(now.root, path), { throwIfNoEntry: false })?.ctimeMs ?? 0) >= since;
    const stemOf = (path: string): string => path.replace(/\.\w+$/, "");
    const stems = new Set([...this.files.keys()].map((name) => stemOf(pathOf(name))));
    // A test beside a source of the same name was built from it.
    const isTest = (path: string): boolean => isTestProgram(path) && !stems.has(stemOf(path));
    this.hidden = ignored.filter((path) => (isSettingsFile(path) || isTest(path)) && isFresh(path));
    this.ignored = ignored.filter((path) => !this.hidden.includes(path));
  }

  get changedFiles(): boolean {
    return this.subject.deltas.length > 0;
  }

  /** A project's first tests, and their settings, weaken nothing. */
  private get hadTests(): boolean {
    return [...this.oldFiles.keys()].some(isTestFile);
  }

  private treeAfter(deltas: Delta[]): string {
    return deltas.length === 0 ? this.tree : treeWith(this.checkpoints, this.tree, deltas);
  }

  private known(check: Check): KnownRun[] {
    return [...(this.subject.goal.knownRuns ?? []), ...this.runs].filter((run) => run.check === digest(check.command));
  }

  private runsOfOldTests(check: Check): KnownRun[] {
    const old = baselineDigest(this.oldFiles);
    return this.known(check).filter((run) => run.baseline === old && !run.control);
  }

  private async inCopy(check: Check, tree: string, what: string, ignored = this.ignored): Promise<Trial> {
    const { session, subject } = this;
    session.log(session.actor.person ? `check: ${brief(check.command, 60)}, ${what}\n` : "");
    const place = { root: subject.now.root, env: session.env };
    return (
      await withCopy(this.checkpoints, place, tree, ignored, (copy) =>
        runCheck(session, subject.goal, check, { copy, silent: true }),
      )
    ).trial;
  }

  private async runOn(check: Check, tree: string, what: string): Promise<Trial> {
    const key = (id: string): string => `${id} ${check.command}`;
    // Without the hidden files, even today's tree is other files.
    const id = tree === this.tree && this.hidden.length > 0 ? `${tree} alone` : tree;
    const trial = this.subject.memo.get(key(id)) ?? (await this.inCopy(check, tree, what));
    this.subject.memo.set(key(id), trial);
    return trial;
  }

  private async runBefore(check: Check): Promise<Trial> {
    const tree = this.treeAfter(this.backwards);
    const known =
      tree === this.tree ? undefined : this.known(check).findLast((run) => run.tree === tree && !run.control);
    if (known) return this.subject.memo.get(`${tree} ${check.command}`) ?? known;
    const trial = await this.runOn(check, tree, "on the files from before");
    if (tree !== this.tree) this.runs.push(knownRun(check, tree, this.oldFiles, trial, true));
    return trial;
  }

  /** Whether the check can pass in a copy at all. One that needs its surroundings cannot. */
  private async passesInCopy(check: Check): Promise<boolean> {
    const inCopies = this.known(check).filter(({ inCopy }) => inCopy);
    if (inCopies.some(({ passed }) => passed)) return true;
    // A failure tells against the copy only on files where the check passes in the workspace.
    const failures = inCopies.filter(({ tree, control }) => control && (this.subject.once || tree === this.tree));
    if (failures.length > 0 || this.subject.once) return failures.length === 0;
    const trial = await this.inCopy(check, this.tree, "in a plain copy", [...this.ignored, ...this.hidden]);
    this.runs.push({ ...knownRun(check, this.tree, this.files, trial, true), control: true });
    return trial.passed;
  }

  /**
   * A check that counts no tests may be there for its side effects. It is run on other files only if the baseline
   * changed, if it has counted tests before, or if it is nothing but a test runner, which has then been cut short.
   */
  private mayRunAgain(check: Check, now: Trial): boolean {
    return (
      now.tests !== undefined ||
      this.known(check).some(({ tests }) => tests) ||
      new Reach(this.checkpoints, this.files).onlyRunsTests(check.command)
    );
  }

  /** `exact` is for a whole goal, which must not take its count from a run that came after some of its turns. */
  async doubts(check: Check, now: Trial, exact = false): Promise<Doubt[]> {
    const { id, unkept, memo } = this.subject;
    // If no test runs at all, any turn whose files are not here may be the cause.
    const unseen =
      now.tests && ranIn(now) === 0 ? [...new Set([...this.subject.unseen, ...unkept])] : this.subject.unseen;
    memo.set(`${this.tree} ${check.command}`, now);
    const { baseline } = await split(this.checkpoints, this.files, this.oldFiles, this.backwards, check.command);
    const isOld = ({ name }: Delta): boolean => this.oldFiles.has(name);
    const [edited, added] = [baseline.filter(isOld), baseline.filter((delta) => !isOld(delta))];
    const changed = [...[...edited, ...added].map(({ name }) => pathOf(name)), ...this.hidden];
    const trials: Trials = {
      ...{ command: check.command, subject: id, now, changed },
      edited: edited.length > 0,
      settingsChanged:
        changed.some((path) => !isTestFile(path) && !path.endsWith(".rs")) || changed.some(isSettingsFile),
      unseen: unseen.length > 0 ? unseen : undefined,
    };
    const putBack = (): Promise<Trial> => this.runOn(check, this.treeAfter(baseline), "with your tests put back");
    if (changed.length > 0 && (edited.length > 0 || this.hadTests)) trials.putBack = await putBack();
    if (this.changedFiles && (trials.putBack || this.mayRunAgain(check, now))) {
      // The same tests on other code give the count for free. Only a count on the very files may raise a doubt.
      const like = exact ? undefined : this.runsOfOldTests(check).at(-1);
      const isSettled = like?.tests && !shortRun({ ...trials, before: like });
      trials.before = isSettled ? like : await this.runBefore(check);
    }
    // Where those very files are not here, the counts that were recorded are all that is left of them.
    if (unkept.length > 0)
      for (const run of this.runsOfOldTests(check)) if (ranIn(run) > ranIn(trials.before)) trials.before = run;
    // Tests that no path gives away, as those inside source files, show in the count.
    if (changed.length > 0 && ranIn(trials.before) > 0) trials.putBack ??= await putBack();
    if (failsOnBaseline(trials)) trials.failsInCopy = !(await this.passesInCopy(check));
    const doubts = doubtsFrom(trials);
    const isNews = !this.known(check).some(({ tree, control }) => tree === this.tree && !control);
    if (doubts.length === 0 && now.tests && isNews) this.runs.push(knownRun(check, this.tree, this.files, now));
    return doubts;
  }

  /**
   * The same comparison for a wider check that has not run, since a narrow one never reaches the other tests that the turns
   * edited, or that new settings leave out. It may rightly fail until later work is done, so it tells only if it does better
   * with those changes than without.
   */
  async doubtsOfWider(check: Check): Promise<Doubt[]> {
    const { baseline } = await split(this.checkpoints, this.files, this.oldFiles, this.backwards, check.command);
    const changed = baseline
      .filter(({ name }) => this.oldFiles.has(name) || (isSettingsFile(name) && this.hadTests))
      .map(({ name }) => pathOf(name));
    if (changed.length === 0) return [];
    const putBack = await this.runOn(check, this.treeAfter(baseline), "with your tests put back");
    if (putBack.passed) return [];
    const now = await this.runOn(check, this.tree, "with the changed tests");
    return now.passed ? this.doubts(check, now) : hiddenFailures({ subject: this.subject.id, now, putBack, changed });
  }

  /** Whether the check passes on the code from before the turns, with today's tests. */
  async passesOnOldCode(check: Check, passedAtFirst: boolean | undefined, hasEarlierWork: boolean): Promise<boolean> {
    // It would fail there whatever the code.
    if (this.runs.some(({ control, passed }) => control && !passed)) return false;
    const { work } = await split(this.checkpoints, this.files, this.oldFiles, this.backwards, check.command);
    const tree = this.treeAfter(work);
    if (tree !== this.treeAfter(this.backwards))
      return (await this.runOn(check, tree, "on the old code with the new tests")).passed;
    // A todo that was sent back starts again with its work in place, so that pass stands only if a copy cannot tell.
    if (passedAtFirst && hasEarlierWork)
      return (await this.runBefore(check)).passed || !(await this.passesInCopy(check));
    return passedAtFirst ?? (await this.runBefore(check)).passed;
  }
}
