import { CHECKPOINTS_STAY } from "../../kernel/messages.js";
import { connect } from "../../operations/project/connect.js";
import { type Command, command } from "../../terminal/command.js";
import { lines, next } from "../../terminal/layout.js";
import { FIRST_GOAL } from "../render/next.js";

export const commands: Command[] = [
  command({
    name: "connect",
    summary: "Create .loopx/ at the repository's root",
    flags: {
      "--store <url>": "keep the state in PostgreSQL; the password is not remembered",
      "--store-project <name>": "the project's name in that database",
      "--fresh": "start empty although a recovery copy exists (a person only)",
    },
    writes: true,
    run: connect,
    text: ({ project, created, store, store_project }) =>
      store
        ? lines(
            `Connected ${project} to the ${created ? "new " : ""}project "${store_project}" in ${store}.`,
            CHECKPOINTS_STAY,
            next(created ? FIRST_GOAL : "loopx status"),
          )
        : created
          ? lines(`Connected ${project}.`, next(FIRST_GOAL))
          : `${project} is connected already.`,
  }),
];
