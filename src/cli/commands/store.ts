import { CHECKPOINTS_STAY } from "../../kernel/messages.js";
import { count } from "../../kernel/words.js";
import { moveStore } from "../../operations/project/move.js";
import { type Command, command } from "../../terminal/command.js";
import { lines, next } from "../../terminal/layout.js";

export const commands: Command[] = [
  command({
    name: "store move",
    summary: "Move the project to PostgreSQL, or back to files (a person only)",
    args: { to: "<url|file>" },
    flags: { "--store-project <name>": "the project's name in the database" },
    examples: ["loopx store move postgres://loopx@db.example.com/loopx --store-project shop", "loopx store move file"],
    writes: true,
    run: moveStore,
    text: ({ from, to, commits, blobs, verified, kept, others_run }) =>
      lines(
        `${verified ? "Moved and verified" : "Would move"} ${count(commits, "commit")} and ${count(blobs, "blob")}, from ${from} to ${to}.`,
        CHECKPOINTS_STAY,
        kept && `What was there from before an earlier move is in ${kept}.`,
        others_run && `In other checkouts, run: ${others_run}`,
        next("loopx status"),
      ),
  }),
];
