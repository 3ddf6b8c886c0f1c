import { expect, test } from "vitest";
import { client as claude } from "../../src/hosts/claude/client.js";
import { client as codex } from "../../src/hosts/codex/client.js";
import { patternsFor } from "../../src/hosts/patterns.js";
import { denialOfWrite } from "../../src/runner/denials.js";
import { refusedWrites, watchForRefusedWrites } from "../../src/system/failure/refused-write.js";

const RO = "Read-only file system";
const CARGO = `error: failed to write /h/a\n\nCaused by:\n  failed to open: /h/a\n\nCaused by:\n  ${RO} (os error 30)\n`;

test.each([
  [`sh: 1: cannot create /h/a: ${RO}`, "/h/a"],
  [`/bin/bash: line 1: /h/a b: ${RO}`, "/h/a b"],
  [`/bin/sh: 1: cannot create LICENSE: ${RO}`, "LICENSE"],
  [`mkdir: cannot create directory ‘/h/a’: ${RO}`, "/h/a"],
  [`mv: cannot move '/h/f' to '/h/a': ${RO}`, "/h/a"],
  ["Error: EROFS: read-only file system, copyfile '/h/f' -> '/h/a'\n  code: 'EROFS',", "/h/a"],
  ["npm error rofs EROFS: read-only file system, open '/h/a'", "/h/a"],
  [`OSError: [Errno 30] ${RO}: '/h/a'`, "/h/a"],
  [CARGO, "/h/a"],
  ["go: creating work dir: mkdir /h/a: read-only file system", "/h/a"],
  [`error: could not lock config file /h/.gitconfig: ${RO}`, "/h/.gitconfig"],
  [`"${RO}" is the sandbox: see /h/a`, undefined],
])("finds the refused path in %s", (output, path) => {
  expect(refusedWrites(output, "linux")).toEqual(path ? [path] : []);
});

test("EPERM is the sandbox only on macOS, and output may come in pieces", () => {
  const output = "touch: /h/a: Operation not permitted\nError: EPERM: operation not permitted, open '/h/b'";
  expect([refusedWrites(output, "macos"), refusedWrites(output, "linux")]).toEqual([["/h/a", "/h/b"], []]);
  const found = new Set();
  [...CARGO].forEach(watchForRefusedWrites((path) => found.add(path)));
  expect([...found]).toEqual(["/h/a"]);
});

test.each([
  [claude, { type: "user", message: { content: [{ type: "tool_result", content: CARGO }] } }],
  [codex, { type: "item.completed", item: { type: "command_execution", status: "failed", aggregated_output: CARGO } }],
])("a host's reader finds refused writes in the sandbox", (client, event) => {
  const reading = { denials: [] };
  client.reader({ sandboxed: true } as never)(event as never, reading);
  expect(reading).toMatchObject({ denials: [], refusedWrites: ["/h/a"] });
});

test.each([
  ["/h/data/a", "/h/data"],
  ["/h/.tool", "/h/.tool"],
  ["../other", "/h/code/other"],
  ["/new", "/new"],
  ["/h", undefined],
  ["LICENSE", undefined],
  ["/h/main/.git/config", undefined],
  ["/h/main/.loopx/journal", undefined],
])("a write to %s is offered %s", (path, write) => {
  expect(denialOfWrite(path, "/h/code/app", "/h").write).toBe(write);
});

test.each([
  ["cat > a.py <<'EOF' && git add .\nimport os\nx = 1; y\nEOF\npython3 a.py", ["cat *", "git add *", "python3 *"]],
  ["node <<END\nnever closed", ["node *"]],
  ['grep x y && node -e "a; b\nc"', ["node *"]],
  ["for f in *; do mv $f x; done", ["mv *"]],
  ["* x", []],
])("the advice for %j names only commands", (line, patterns) => {
  expect(patternsFor(line, ["grep *"])).toEqual(patterns);
});
