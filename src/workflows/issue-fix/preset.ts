import type { Preset } from "../../operations/plans/patterns.js";

const PLAN = `
# For a GitHub issue, "loopx issue-fix start ISSUE" does all this, and pushes, watches and merges too.
# This plan has the same stages for any other tracker, with your own command for the checks.
goal: <fill in the issue to fix, with its link>
check: &tests <fill in the command that runs the tests>
todos:
  - id: reproduce
    text: Write a test that fails because of the issue, and mend nothing yet
  - id: fix
    text: Fix the issue, and commit on a branch
    after: [reproduce]
    check: *tests
  - id: review
    text: Review the fix
    reviews: fix # another agent has to do it
  - id: publish
    text: Push the branch and open a pull request, each with "loopx effect run"
    after: [fix, review]
    needs-approval: publish
    pin-revision: true # the approval lapses if a file changes
  - id: merge
    text: Merge the pull request with "loopx effect run"
    after: [ci]
    needs-approval: merge
    pin-revision: true
monitors:
  - id: ci
    text: The checks pass on the pushed commit
    after: [publish]
    command: <fill in a command that prints success, failure or pending for $LOOPX_HEAD>
    every: 2m
    until: success
    fail-on: failure
    pin-revision: true # a new commit makes the result stale
`;

export const presets: Preset[] = [
  { name: "issue-fix", summary: "Reproduce, fix and review an issue, with gates to publish and to merge", plan: PLAN },
];
