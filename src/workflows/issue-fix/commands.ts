import { type Command, command, type Flags, lazy } from "../../terminal/command.js";

const start = () => import("./start.js");
const verbs = () => import("./verbs.js");

const CHECK: Flags = {
  "--check <command>": "fails while the fault is there, and passes once it is fixed",
  "--check-timeout <duration>": "how long the check may run (default 10m)",
};
const TIMEOUT: Flags = { "--timeout <duration>": "after this a call's outcome is read back (default 10m)" };

export const commands: Command[] = [
  command({
    name: "issue-fix start",
    summary: "Turn a GitHub issue into a goal that ends in a merged pull request",
    args: { issue: "<issue>" },
    flags: {
      ...CHECK,
      "--remote <name>": "the git remote to push to (default origin)",
      "--base <branch>": "the branch to merge into (default: the repository's own)",
      "--every <duration>": "how often to look at the pull request (default 2m)",
      "--unreviewed": "offer the merge without an approving review on GitHub",
    },
    examples: [
      "loopx issue-fix start 7",
      'loopx issue-fix start owner/name#7 --check "npm test"',
      "GITHUB_API_URL=https://HOST/api/v3 loopx issue-fix start 7",
    ],
    writes: true,
    run: lazy(start, "startIssueFix"),
    text: ({ goal, created, issue, branch }) =>
      `${created ? "Started" : "There is already"} the goal ${goal.id} for ${issue}, on the branch ${branch}.\nNext: loopx go`,
  }),
  command({
    name: "issue-fix reproduce",
    summary: "Have loopx see the check fail, which finishes the first todo",
    flags: CHECK,
    writes: true,
    run: lazy(verbs, "reproduceIssue"),
    text: ({ summary }) => summary,
  }),
  command({
    name: "issue-fix sync",
    summary: "Fetch and merge the base, and what others pushed to the branch",
    writes: true,
    run: lazy(verbs, "syncFix"),
    text: ({ summary }) => summary,
  }),
  command({
    name: "issue-fix publish",
    summary: "Commit and push the approved files, and open or update the pull request",
    flags: TIMEOUT,
    writes: true,
    run: lazy(verbs, "publishFix"),
    text: ({ summary }) => summary,
  }),
  command({
    name: "issue-fix merge",
    summary: "Merge the approved commit, if it is still the head and still green",
    flags: TIMEOUT,
    writes: true,
    run: lazy(verbs, "mergeFix"),
    text: ({ summary }) => summary,
  }),
];
