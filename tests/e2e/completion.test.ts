import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

test("bash completes commands, verbs, choices and flags, and leaves values alone", () => {
  const box = new Sandbox();
  box.write("script", box.run(["completion", "bash"]).stdout);
  const offered = (...words: string[]) =>
    box
      .sh(
        `. ./script; COMP_WORDS=(loopx ${words.join(" ")}); COMP_CWORD=${words.length}; _loopx; echo "\${COMPREPLY[*]}"`,
      )
      .stdout.trim();
  expect(offered("tod")).toBe("todo");
  expect(offered("hel")).toBe("help");
  expect(offered("help", "del")).toBe("deliver");
  expect(offered("todo", "cl")).toBe("claim");
  expect(offered("--project", "gate", "quota", "sh")).toBe("should-run");
  expect(offered("--project", "=", "gate", "quota", "sh")).toBe("should-run");
  expect(offered("todo", "add", "text", "--che")).toBe("--check --check-timeout");
  expect(offered("todo", "add", "--dry")).toBe("--dry-run");
  expect(offered("schedule", "''")).toBe("cron systemd launchd");
  expect(offered("schedule", "cron", "''")).toBe("");
  expect(offered("schedule", "--out", "''")).toBe("");
  expect(offered("run", "--", "--o")).toBe("");
  expect(box.sh(". ./script; complete -p loopx").stdout).toContain("-F _loopx");
});

test("an unknown shell is a usage error", () => {
  new Sandbox().fails(2, "usage", ["completion", "csh"]);
});
