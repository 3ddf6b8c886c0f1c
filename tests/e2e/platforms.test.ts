// The binary under a changing hostname, under a stand-in for cmd.exe, and under a shell that is not bash.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { cloneOf } from "../../src/system/clone.js";
import { keepMachineName } from "../../src/system/platform/machine.js";
import { HOUR, Sandbox } from "../support/sandbox.js";
import { pretending, testOn } from "../support/systems.js";

const onPosix = testOn("linux", "macos");

onPosix.each(["linux", "darwin"] as const)(
  "on %s a person keeps their name and turn on another network",
  (platform) => {
    const box = new Sandbox();
    const at = (hostname: string) => ({ env: pretending({ platform, hostname }) });
    box.ok(["start-goal", "--goal-text", "Travel"], at("laptop.local"));
    const { turn } = box.ok(["todo", "claim"], at("laptop.local"));
    expect(turn.agent_id).toMatch(/@laptop\.local$/);

    // The first release kept no name.
    rmSync(box.path("../home/.local/state/loopx/machines"), { recursive: true });
    box.ok(["todo", "update", "--note", "At home"], at("laptop.local"));
    expect(box.ok(["todo", "claim"], at("laptop.local")).turn.agent_id).toBe(turn.agent_id);
    expect(box.ok(["todo", "complete", "--note", "On the train"], at("laptop.lan")).todo.status).toBe("done");
  },
);

onPosix("a clone is named after the kept name, which a later one does not replace", async () => {
  const box = new Sandbox({ git: false });
  for (const name of ["laptop.local", "laptop.lan"]) await keepMachineName(box.env(), name);
  expect(cloneOf(box.dir, box.env())).toMatch(/^laptop\.local:\d+$/);
});

test("a home in which no name can be kept stops no command", () => {
  const box = new Sandbox();
  box.write("../home/.local/state/loopx/machines", "not a folder");
  box.goal();
  expect(box.ok(["todo", "claim"]).turn.agent_id).toContain("@");
});

/** Takes Node's arguments for cmd.exe, and like cmd.exe exits with 1 for a missing command. */
const CMD = `#!/bin/sh
line=\${4#\\"}; line=\${line%\\"}; name=\${line%% *}
command -v "$name" >/dev/null || { echo "'$name' is not recognized as an internal or external command" >&2; exit 1; }
eval "$line"
`;

function underCmd() {
  const box = new Sandbox({ git: false });
  box.write("../bin/cmd", CMD, 0o755);
  return { box, env: { ...pretending({ platform: "win32" }), comspec: "cmd" } };
}

onPosix.each([
  ["echo Error: 2 is not 3 && exit 1", "failed with exit 1: Error: 2 is not 3"],
  ["pytst -q", "could not start: 'pytst' is not recognized"],
])("Windows: the check %j %s", (check, said) => {
  const { box, env } = underCmd();
  box.goal("--check", check);
  box.ok(["todo", "claim"], { env });
  expect(box.json(["todo", "complete"], { env }).body.error.message).toContain(said);
});

onPosix("Windows: a readback that is missing does not count as a no, so the effect is not run again", () => {
  const { box, env } = underCmd();
  box.goal();
  const effect = ["effect", "run", "--key", "mail", "--readback", "was-snt", "--"];
  const sendAndDie = ["sh", "-c", 'echo >> "$SCRATCH/sent"; kill -9 $$'];
  box.json([...effect, ...sendAndDie]);
  box.passTime(HOUR);
  const { body } = box.json([...effect, ...sendAndDie], {
    env: { ...env, NODE_OPTIONS: `${env.NODE_OPTIONS} ${box.env().NODE_OPTIONS}` },
  });
  expect([box.tally("sent"), body.effect?.status], JSON.stringify(body)).toEqual([1, "unknown"]);
});

testOn("linux")("a check that uses source passes, or is told which shell runs it", () => {
  const box = new Sandbox({ git: false });
  box.write("env.sh", "READY=1\n");
  box.goal("--check", 'source ./env.sh && test "$READY"');
  box.ok(["todo", "claim"]);
  const { status, stderr } = box.json(["todo", "complete"]);
  const hasSource = box.sh("/bin/sh -c 'source ./env.sh'").status === 0;
  expect([status === 0, /with \/bin\/sh.*bash -c/.test(stderr)]).toEqual([hasSource, !hasSource]);
});
