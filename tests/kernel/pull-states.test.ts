// What issue-fix does about each state of a pull request.
import { expect, test } from "vitest";
import { meaningOf } from "../../src/extensions/providers/github/checks.js";
import type { Fix, Pull } from "../../src/workflows/issue-fix/rules/model.js";
import { obstacle, stepsAfter } from "../../src/workflows/issue-fix/rules/watch.js";

const DAY = 24 * 3_600_000;
const READY: Pull = {
  ...{ number: 8, url: "", state: "open", head: "one", base: "main", mergeable: true, merge_state: "clean" },
  ...{ checks: "success", failures: [], interrupted: [], held: [], running: false, partial: false },
  ...{ review: "approved", feedback: [] },
};
const said = (id: number, body: string) => ({ id, comments: [{ author: "ann", body }] });
const cancelled = (id: number): Partial<Pull> => ({
  checks: "failure",
  failures: [{ name: "slow", log: "It ended as cancelled." }],
  interrupted: [{ id, name: "slow", conclusion: "cancelled" }],
});

/** A fix whose first round is pushed, and which remembers what its steps record. */
function watching() {
  let fix: Fix = {
    ...{ goal: "g", version: 1, repo: "a/b", issue: 7, title: "", remote: "origin", branch: "fix", base: "main" },
    ...{ needsReview: true, round: 1, offers: 0, pushed: { round: 1, at: 0, heads: ["one"] } },
  };
  const pullWith = (change: Partial<Pull>) => ({ ...READY, head: fix.pushed?.heads.at(-1) as string, ...change });
  return {
    why: (change: Partial<Pull>) => obstacle(fix, { pull: pullWith(change) }),
    push(head: string) {
      fix = { ...fix, pushed: { round: fix.round, at: 0, heads: [...(fix.pushed?.heads ?? []), head] } };
    },
    see(change: Partial<Pull>, now = 0) {
      const steps = stepsAfter(fix, { pull: pullWith(change), now, open: [], merging: false });
      for (const step of steps) if (step.type === "recordFact") fix = { ...fix, ...(step.data as Fix) };
      const todos = steps.flatMap((step) => (step.type === "addTodos" ? step.todos : []));
      const asked = steps.flatMap((step) => (step.type === "askGate" ? step.question : []));
      const cancels = steps.flatMap((step) => (step.type === "overtakeTodos" ? step.todos : []));
      return { todos, asked, cancels, did: [...todos.map(({ id }) => id), ...asked.map(() => "ask")] };
    },
  };
}

test.each([
  ["completed", "success", "passed"],
  ["completed", "neutral", "skipped"],
  ["completed", "timed_out", "failed"],
  ["completed", "something_new", "failed"],
  ["completed", "cancelled", "interrupted"],
  ["completed", "stale", "interrupted"],
  ["completed", "startup_failure", "interrupted"],
  ["completed", "action_required", "held"],
  ["waiting", null, "held"],
  ["queued", null, "running"],
])("a check that is %s with %s counts as %s", (status, conclusion, meaning) => {
  expect(meaningOf({ status, conclusion })).toBe(meaning);
});

test.each<[Partial<Pull>, string]>([
  [{ checks: "pending", held: ["CI"] }, "waits for a person"],
  [{ merge_state: "draft" }, "draft"],
  [{ merge_state: "blocked" }, "rules of main"],
  [{ merge_state: "unstable", partial: true }, "may not read"],
  [{ merge_state: "behind", review: "none" }, "no reviewer"],
  [{ ...cancelled(1), running: true }, "without a result"],
])("%j takes the offer to merge back, and waits", (state, why) => {
  const watch = watching();
  expect(watch.see({}).did).toEqual(["g-merge"]);
  expect(watch.see(state)).toMatchObject({ did: [], cancels: ["g-merge"] });
  expect(watch.see(state, DAY).did).toEqual([]);
  expect(watch.why(state)).toContain(why);
  expect(watch.see({}).did).toEqual(["g-merge-2"]);
});

test.each(["unstable", "has_hooks", null])("%s is no obstacle when every check was read and passed", (merge_state) => {
  expect(watching().see({ merge_state }).did).toEqual(["g-merge"]);
});

test("a merge that GitHub withholds for a whole day is one question", () => {
  const { see } = watching();
  const blocked = { merge_state: "blocked" };
  see(blocked);
  see({ ...blocked, review: "none" }, 1);
  expect([DAY, 2 * DAY - 1, 2 * DAY, 3 * DAY].map((now) => see(blocked, now).did)).toEqual([[], [], ["ask"], []]);
});

test("each interruption is one question and no round", () => {
  const { see } = watching();
  expect(see(cancelled(1)).asked).toEqual([expect.stringContaining("> slow: cancelled")]);
  expect([1, 2].map((id) => see(cancelled(id)).did)).toEqual([[], ["ask"]]);
});

test("a failure that cancelled the other jobs is a round about that failure alone", () => {
  const failures = [{ name: "unit", log: "expected 2" }, ...(cancelled(1).failures ?? [])];
  const { todos, asked } = watching().see({ ...cancelled(1), failures });
  expect(asked).toEqual([]);
  expect(todos[0]?.notes?.[0]).toMatch(/> unit\n> expected 2$/);
});

test("a request for changes gives one round, and blocks until it is lifted", () => {
  const watch = watching();
  const request: Partial<Pull> = { review: "changes_requested", feedback: [said(1, "Rename it")] };
  expect(watch.see(request).todos[0]?.notes?.[0]).toContain("Rename it");
  watch.push("two");
  expect(watch.see(request).did).toEqual([]);
  expect(watch.why(request)).toContain("requested changes");
  const [again] = watch.see({ ...request, feedback: [said(1, "Rename it"), said(2, "Test it")] }).todos;
  expect(again?.notes?.[0]).toMatch(/:\n> ann: Test it$/);
  watch.push("three");
  expect(watch.see({}).did).toEqual(["g-merge"]);
});

test("a review that only comments gives one round, even if someone else's push comes first", () => {
  const watch = watching();
  const feedback = [said(1, "Why this name?")];
  expect(watch.see({ feedback, head: "theirs" }).todos[0]?.text).toContain("Someone else pushed");
  watch.push("two");
  expect(watch.see({ feedback }).todos[0]).toMatchObject({ id: "g-fix-3", notes: [expect.stringContaining("Why")] });
  watch.push("three");
  expect(watch.see({ feedback }).did).toEqual(["g-merge"]);
});

test.each<Partial<Pull>>([
  { merge_state: "behind" },
  { merge_state: "behind", review: "none", feedback: [said(1, "Rename it")] },
  { merge_state: "dirty", mergeable: null },
])("%j brings the base in, and the new head needs its own approvals", (state) => {
  const watch = watching();
  const { todos } = watch.see(state);
  expect(todos[0]?.text).toContain("Merge main into the branch");
  expect(todos.at(-1)).toMatchObject({ id: "g-publish-2", needsApproval: "publish" });
  watch.push("two");
  expect(watch.see({ review: "none" }).did).toEqual([]);
  expect(watch.see({}).did).toEqual(["g-merge"]);
});
