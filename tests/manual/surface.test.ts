// Every name that a program can depend on. A line may be added to the snapshot; none may go.
import { expect, test } from "vitest";
import { allCommands } from "../../scripts/reference.js";
import { GLOBAL_FLAGS } from "../../src/cli/words.js";
import { TOOLS } from "../../src/mcp/tools.js";
import { EXIT } from "../../src/system/errors.js";
import { REPO, Sandbox } from "../support/sandbox.js";

/** One session that makes each command give its fields. */
const SESSION = [
  ["connect"],
  ["start-goal", "--goal-text", "Ship", "--check", "true"],
  ["goal", "edit", "--guard", "Be brief"],
  ["quota", "set", "--max-tokens", "1M"],
  ["agent", "register", "rig", "--capability", "gpu"],
  ["todo", "add", "Build", "--id", "build", "--check", "test -f built"],
  ["todo", "add", "Publish", "--id", "publish", "--after", "build", "--needs-approval", "publish"],
  ["todo", "edit", "build", "--note", "Mind the tests"],
  ["monitor", "add", "CI", "--id", "ci", "--command", "echo pending", "--every", "1h", "--until", "success"],
  ["monitor", "poll"],
  ["todo", "claim"],
  ["todo", "renew"],
  ["todo", "update", "--evidence-path", "README.md", "--tokens", "10", "--cost-usd", "0.1"],
  ["quota", "spend-slot"],
  ["gate", "ask", "Which?", "--blocks", "publish", "--option", "this"],
  ["quota", "should-run"],
  ["effect", "run", "--key", "build", "--", "touch", "built"],
  ["effect", "reconcile", "build"],
  ["todo", "complete", "build"],
  ["todo", "split", "publish", "Tag"],
  ["note", "add", "A lesson"],
  ["todo", "show", "build"],
  ["todo", "why", "publish"],
  ...["todo list", "goal list", "goal show", "gate list", "effect list", "note list", "agent list", "monitor list"].map(
    (line) => line.split(" "),
  ),
  ...["quota status", "status", "doctor", "history", "evidence-log", "review-packet", "report", "graph"].map((line) =>
    line.split(" "),
  ),
  ...["check README.md", "export", "preset list", "heartbeat-prompt", "refresh-state", "backup ../backup"].map((line) =>
    line.split(" "),
  ),
  ["gate", "answer", "g1", "this"],
  ["todo", "add", "Try", "--id", "try"],
  ["run", "--once", "--", "true"],
  ["todo", "cancel", "try"],
  ["goal", "pause"],
  ["goal", "close", "--force", "--note", "Enough"],
  ["todo", "show", "nothing"],
];

function fieldsOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [`${path}.${key}`, ...fieldsOf(item, `${path}.${key}`)]);
}

test("the public surface is as recorded; `npm run docs` records what was added", async () => {
  const box = new Sandbox();
  const commands = (await allCommands()).map(({ command }) => command);
  const library = await import(`${REPO}/dist/index.js`);
  const flagsOf = (flags = {}) => Object.keys(flags).map((usage) => usage.split(" ")[0]);
  const lines = [
    ...Object.entries(EXIT).map(([name, code]) => `exit ${code} ${name}`),
    ...Object.keys(library).map((name) => `export ${name}`),
    ...Object.keys(library.openProject({ cwd: box.dir, env: box.env() })).map((name) => `method ${name}`),
    ...flagsOf(GLOBAL_FLAGS).map((flag) => `flag ${flag}`),
    ...commands.flatMap(({ name, flags }) => [
      `command ${name}`,
      ...flagsOf(flags).map((flag) => `command ${name} ${flag}`),
    ]),
    ...TOOLS.flatMap(({ name, properties = {} }) => [
      `mcp ${name}`,
      ...Object.keys(properties).map((key) => `mcp ${name} ${key}`),
    ]),
    ...SESSION.flatMap((args) => {
      const { name } = commands.findLast((command) => `${args.join(" ")} `.startsWith(`${command.name} `)) ?? {};
      const { body } = box.json(args);
      return fieldsOf(body).map((field) => `json ${body.ok ? name : "(error)"} ${field}`);
    }),
  ];
  await expect(`${[...new Set(lines)].sort().join("\n")}\n`).toMatchFileSnapshot("../../fixtures/public-surface.txt");
});
