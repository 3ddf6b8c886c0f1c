import { type Status, status } from "../../operations/status/status.js";
import { type Command, command, lazy } from "../../terminal/command.js";
import { lines } from "../../terminal/layout.js";
import { renderStatus } from "../render/status.js";
import type { Overview, ViewInput } from "../status-views.js";

/** Loaded only for --all and --watch, since plain `status` is polled. */
let views: typeof import("../status-views.js") | undefined;

export const commands: Command[] = [
  command({
    name: "status",
    summary: "What needs you, what is running, and what was spent",
    flags: {
      "--at <time>": "as it stood then: a duration back from now, or ISO 8601",
      "--all": "every project of yours, those that need you first",
      "--watch": "keep it up to date until Ctrl-C",
    },
    examples: ["loopx status --at 2h", "loopx status --all --watch"],
    async run(session, input: ViewInput): Promise<Status | Overview> {
      if (!input.all && !input.watch) return status(session, input);
      views = await import("../status-views.js");
      return views.statusView(session, input);
    },
    text: (result) => ("projects" in result ? (views?.renderProjects(result.projects) ?? "") : renderStatus(result)),
  }),
  command({
    name: "refresh-state",
    summary: "Rewrite .loopx/STATUS.md",
    writes: true,
    run: lazy(() => import("../../operations/status/refresh.js"), "refreshState"),
    text: ({ files }) => lines(files.map((file) => `Wrote ${file}`)),
  }),
];
