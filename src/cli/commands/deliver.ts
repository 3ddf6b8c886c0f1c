import { count } from "../../kernel/words.js";
import { deliver } from "../../operations/deliver/deliver.js";
import { type Command, command } from "../../terminal/command.js";

export const commands: Command[] = [
  command({
    name: "deliver",
    summary: "Bring the branch loopx/GOAL up to date, with a commit for each done todo",
    flags: { "--pr": "also push the branch, and open or update a draft pull request" },
    writes: true,
    run: deliver,
    text: ({ branch, commits, pull_request }) =>
      [
        `${branch} has ${count(commits.length, "commit")} of todos. Your checkout is as you left it.`,
        ...commits.map(({ sha, todo_id }) => `  ${sha.slice(0, 10)}  ${todo_id}`),
        ...(pull_request ? [`Pull request: ${pull_request.url}`] : []),
      ].join("\n"),
  }),
];
