import { status } from "../../operations/status.js";
import { type Command, command, lazy } from "../command.js";
import { lines } from "../render/common.js";
import { renderStatus } from "../render/status.js";

export const commands: Command[] = [
  command({
    name: "status",
    summary: "What needs you, what is running, and what was spent",
    flags: { "--at <time>": "as it stood then: a duration back from now, or ISO 8601" },
    examples: ["loopx status --at 2h"],
    run: status,
    text: renderStatus,
  }),
  command({
    name: "refresh-state",
    summary: "Rewrite .loopx/STATUS.md",
    writes: true,
    run: lazy(() => import("../../operations/refresh.js"), "refreshState"),
    text: ({ files }) => lines(files.map((file) => `Wrote ${file}`)),
  }),
];
