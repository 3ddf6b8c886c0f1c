export interface Preset {
  name: string;
  summary: string;
  /** A commented plan file. `apply` refuses it while a `<fill in …>` is left. */
  plan: string;
}

const PROJECT = `
goal: <fill in the outcome, in one sentence>
# The goal closes only when this passes.
check: &tests <fill in the command that runs the tests>
quota:
  slots: 40 # turns a day
  max-turns: 300 # then a person decides whether to go on
todos:
  - id: survey
    text: Read the code involved, record each decision with "loopx note add", and complete this todo in the same turn
  - id: build
    text: Make the change; split this todo into steps that each fit one turn
    after: [survey]
    check: *tests
  - id: document
    text: Bring the documentation up to date
    after: [build]
`;

const PULL_REQUEST = `
goal: "<fill in the issue to fix, with its link>"
check: &tests <fill in the command that runs the tests>
todos:
  - id: fix
    text: Write a test that shows the fault, then fix it
    check: *tests
  - id: open-pr
    text: Push the branch and open a pull request
    after: [fix]
    check: <fill in a command that passes once the pull request exists>
  - id: merge
    text: Merge the pull request
    after: [ci]
    needs-approval: merge # a person says yes first
    check: <fill in a command that passes once it is merged>
monitors:
  # Waiting costs no turn. A failure adds a todo that holds the output; the fifth asks a person.
  - id: ci
    text: CI passes on the pull request
    after: [open-pr]
    command: <fill in a command that prints success, failure or pending for the commit $LOOPX_HEAD>
    every: 2m
    until: success
    fail-on: failure
`;

const HEARTBEAT = `
goal: <fill in what to keep healthy>
# "loopx run --wait" keeps this going, and "loopx schedule" prints a cron line or a timer.
# It never finishes by itself: end it with "loopx goal pause" or "loopx goal abandon".
quota:
  slots: 12 # the most turns that a bad day can cost
todos:
  - id: round
    text: <fill in the routine work of each day>
    every: 1d
monitors:
  # With no "until", each change in the output adds a todo.
  - id: health
    text: Watch for a change in health
    command: <fill in a command that prints the state, without timestamps>
    every: 5m
    max-every: 30m # quiet spells slow the polling down to this
`;

const GATED = `
goal: <fill in the change that needs a sign-off>
# A turn that changes these files is refused. Files that git ignores are not watched.
protect:
  - <fill in a glob of files that agents must leave alone>
# loopx never quotes these, and "loopx check" flags them. It does not stop a worker from
# reading or copying them: use the host's sandbox or file permissions for that.
private:
  - <fill in a glob of private data>
guard:
  - Keep private data out of notes, commits and pull requests
todos:
  - id: prepare
    text: Prepare the change and rehearse it on test data
    check: <fill in the command that proves the rehearsal>
  # This one goes on while the release waits for its answer.
  - id: rollback
    text: Write down how to undo the change, in UNDO.md
    check: test -s UNDO.md
  - id: ship
    text: Release through "loopx effect run", so that it happens once
    after: [prepare, rollback]
    check: <fill in a command that passes once the release is out>
    needs-approval: release
    pin-revision: true # the approval lapses if the files change
`;

const PEERS = `
goal: <fill in what the agents build together>
check: <fill in the command that runs all the tests>
# Give each agent its own LOOPX_AGENT. Todos whose scopes are apart run side by side.
todos:
  - id: first
    text: <fill in one part of the work>
    scope:
      - <fill in a glob of that part's files>
    check: <fill in a command that proves that part without the other>
  - id: second
    text: <fill in another part>
    scope:
      - <fill in a glob of the other part's files>
    check: <fill in a command that proves the other part alone>
  # No agent can review its own work.
  - id: review-first
    text: Review the first part
    reviews: first
  - id: review-second
    text: Review the second part
    reviews: second
`;

const EXPERIMENT = `
goal: <fill in the question to answer>
# Results compare only while the measure stays the same.
protect:
  - <fill in a glob of the evaluation's code and data>
guard:
  - Attach each result with --evidence-path, failures too, and name its settings
quota:
  max-turns: 60
todos:
  - id: baseline
    text: Measure the starting point, and write down what to try and why
  - id: trial
    text: Try one idea a turn until the target is met
    after: [baseline]
    check: <fill in a command that passes when the target is met>
  # Another agent repeats the result: "loopx run --agent-id reviewer …".
  - id: repeat
    text: Reproduce the best result from its recorded settings
    reviews: trial
  - id: adopt
    text: Adopt the result and write up the findings
    after: [repeat]
    needs-approval: adopt
`;

export const PATTERNS: Preset[] = [
  { name: "project", summary: "Work that takes days, with its decisions kept", plan: PROJECT },
  { name: "pull-request", summary: "One issue, from a failing test through CI to a merge", plan: PULL_REQUEST },
  { name: "heartbeat", summary: "Routine work on a schedule, and a monitor in between", plan: HEARTBEAT },
  { name: "gated", summary: "A risky change that waits for a person's approval", plan: GATED },
  { name: "peers", summary: "Several agents that work side by side and review each other", plan: PEERS },
  { name: "experiment", summary: "Trials against a fixed measure, repeated before they count", plan: EXPERIMENT },
];
