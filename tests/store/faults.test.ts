// What the built binary does when the disk, the clock or its own files let it down.
import { readdirSync, rmSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";
import { testOn } from "../support/systems.js";
import { needStrace, traced } from "./strace.js";

const JOURNAL = ".loopx/journal.jsonl";
const SNAPSHOT = ".loopx/state.json";
/** One todo with this text makes a new snapshot due. */
const LONG = "語".repeat(7000);

function project() {
  const box = new Sandbox({ git: false });
  box.goal("--slots", "1");
  box.add("First");
  box.add("Second");
  return box;
}

function idsIn(box: Sandbox) {
  return box.ok(["todo", "list"]).todos.map((todo: { id: string }) => todo.id);
}

function withFileLimit(box: Sandbox, kib: number, command: string) {
  const { status, stdout } = box.sh(`ulimit -f ${kib}; loopx --json ${command}`);
  return { status, error: JSON.parse(stdout).error };
}

test("a full disk refuses a write, at its start or halfway, and loses nothing", () => {
  const box = project();
  const before = idsIn(box);
  for (const kib of [0, Math.ceil(statSync(box.path(JOURNAL)).size / 1024) + 1]) {
    const { status, error } = withFileLimit(box, kib, `todo add ${LONG}`);
    expect([status, error.code, error.hint]).toEqual([1, "io_error", "loopx doctor"]);
    expect(idsIn(box)).toEqual(before);
  }
  const added = box.add("Third");
  expect(idsIn(box)).toEqual([...before, added]);
});

test("a full disk leaves no half-connected project", () => {
  const box = new Sandbox({ git: false });
  expect(withFileLimit(box, 0, "connect")).toMatchObject({ status: 1, error: { code: "io_error" } });
  box.fails(1, "not_connected", ["todo", "list"]);
  expect(box.ok(["connect"]).created).toBe(true);
});

test("a snapshot that does not fit on the disk stops no read and leaves no draft", () => {
  const box = project();
  box.add(LONG);
  const before = idsIn(box);
  rmSync(box.path(SNAPSHOT));
  const { stdout } = box.sh("ulimit -f 1; loopx --json todo list");
  expect(JSON.parse(stdout).todos).toHaveLength(3);
  expect(readdirSync(box.path(".loopx")).filter((name) => name.startsWith("state.json"))).toEqual([]);
  expect(idsIn(box)).toEqual(before);
});

test("a restore on a nearly full disk replaces everything or nothing", () => {
  const box = project();
  box.ok(["backup", "../backup"]);
  const restored = idsIn(box);
  box.add(LONG);
  const before = idsIn(box);
  // The backup fits in this limit, and a copy of the journal that it replaces does not.
  expect(withFileLimit(box, 16, "restore ../backup --force")).toMatchObject({ status: 1, error: { code: "io_error" } });
  expect([idsIn(box), readdirSync(box.path(".loopx/replaced"))]).toEqual([before, []]);
  box.ok(["restore", "../backup", "--force"]);
  expect(idsIn(box)).toEqual(restored);
});

testOn("linux")("a restore that meets a full disk after its swap has succeeded", (context) => {
  needStrace(context);
  const box = project();
  box.ok(["backup", "../backup"]);
  const restored = idsIn(box);
  box.add("Third");
  const { status, calls } = traced(
    box,
    ["-e", "inject=/^rename:error=ENOSPC:when=2+"],
    ["restore", "../backup", "--force"],
  );
  expect(calls.some((call) => call.includes("INJECTED"))).toBe(true);
  expect([status, idsIn(box)]).toEqual([0, restored]);
});

testOn("linux")("doctor warns while a full home folder keeps the recovery copy behind", (context) => {
  needStrace(context);
  const box = project();
  const copies = box.path("../home/.local/state/loopx/recovery");
  const full = ["-P", `${copies}/${readdirSync(copies)[0]}/journal.jsonl`, "-e", "inject=/^pwrite:error=ENOSPC"];
  const warning = expect.objectContaining({ name: "recovery", status: "warn" });
  expect(traced(box, full, ["todo", "add", "Third"]).status).toBe(0);
  expect(JSON.parse(traced(box, full, ["doctor", "--deep"]).stdout).checks).toContainEqual(warning);
  box.add("Fourth");
  expect(box.ok(["doctor"]).checks).not.toContainEqual(warning);
});

testOn("linux")("a write whose output is lost says that it was recorded", () => {
  const box = project();
  for (const flag of ["", "--json"]) {
    const { status, stderr } = box.sh(`loopx ${flag} todo add x${flag} >/dev/full`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/recorded.*Do not repeat/s)]);
  }
  expect(idsIn(box)).toHaveLength(4);
});

testOn("linux")("a read-only folder refuses a write and says why", (context) => {
  needStrace(context);
  const box = project();
  const journal = box.read(JOURNAL);
  // Permissions do not bind root, so the kernel's answer is injected.
  for (const [path, calls, errno, cause] of [
    [".loopx/lock", "/^mkdir", "EACCES", "Permission was denied"],
    [JOURNAL, "/^open", "EROFS", "read-only"],
  ] as const) {
    const flags = ["-P", box.path(path), "-e", `inject=${calls}:error=${errno}`];
    const { status, stdout } = traced(box, flags, ["todo", "add", "Third"]);
    expect(status).toBe(1);
    expect(JSON.parse(stdout).error).toMatchObject({ code: "io_error", message: expect.stringContaining(cause) });
    expect(box.read(JOURNAL)).toBe(journal);
  }
  const read = traced(box, ["-e", "inject=/^(mkdir|rename|link|unlink):error=EROFS"], ["todo", "list"]);
  expect(JSON.parse(read.stdout).todos).toHaveLength(2);
});

test("a clock that jumps back frees no lease and no slot", () => {
  const box = project();
  const { todo } = box.ok(["todo", "claim"], { agent: "a" });
  box.passTime(-48 * HOUR);
  expect(box.todo(todo.id)).toMatchObject({ status: "claimed", claimed_by: "a" });
  box.fails(3, "quota_exhausted", ["todo", "claim"], { agent: "b" });
  box.ok(["todo", "complete", "--note", "Done"], { agent: "a" });
  box.passTime(-48 * HOUR);
  expect(box.decision({ agent: "b" })).toBe("wait/quota_exhausted");
  expect(box.todo(todo.id).status).toBe("done");
});

test("a reader that may not record that the clock jumped back still answers", () => {
  const box = project();
  const [journal, snapshot] = [box.read(JOURNAL), box.read(SNAPSHOT)];
  box.add("Third");
  // The recovery copy is then ahead of the journal, so the store refuses every write.
  box.write(JOURNAL, journal);
  box.write(SNAPSHOT, snapshot);
  box.passTime(-HOUR);
  expect(box.ok(["todo", "list"]).todos).toHaveLength(2);
  box.fails(1, "damaged_state", ["todo", "add", "Fourth"]);
});

test("after a clock that was a year ahead, the day's spend counts, and its lease and its wait end", () => {
  const box = new Sandbox();
  box.goal("--every", "5m", "--slots", "2");
  const round = (text: string) => {
    box.ok(["todo", "claim"], { agent: "a" });
    box.write("health", text);
    box.ok(["todo", "update", "--note", LONG], { agent: "a" });
  };
  round("first");
  box.passTime(365 * 24 * HOUR);
  round("second");
  box.ok(["todo", "claim", box.add("Other")], { agent: "b" });
  box.passTime(-365 * 24 * HOUR + HOUR);
  // Only readers follow.
  expect(box.decision({ agent: "b" })).toBe("wait/turn_open");
  box.passTime(HOUR);
  expect(box.decision({ agent: "b" })).toBe("wait/quota_exhausted");
  box.passTime(22.5 * HOUR);
  expect(box.ok(["todo", "claim", "t1"], { agent: "a" }).todo.id).toBe("t1");
});

test("a stale or deleted snapshot changes no answer", () => {
  const box = project();
  const stale = box.read(SNAPSHOT);
  box.ok(["todo", "cancel", box.add(LONG)]);
  expect(box.read(SNAPSHOT)).not.toBe(stale);
  const { todos } = box.ok(["todo", "list", "--all"]);
  expect(todos).toHaveLength(3);
  box.write(SNAPSHOT, stale);
  expect(box.ok(["todo", "list", "--all"]).todos).toEqual(todos);
  rmSync(box.path(SNAPSHOT));
  expect(box.ok(["todo", "list", "--all"]).todos).toEqual(todos);
});

test.for([
  { how: "altered", damage: (text: string) => text.replace("First", "Worst") },
  { how: "zeroed", damage: (text: string) => text.replace(/.*First.*/, (line) => "\0".repeat(line.length)) },
])("a line in the middle that is $how is never an empty project", ({ damage }) => {
  const box = project();
  box.add(LONG);
  const before = idsIn(box);
  const journal = damage(box.read(JOURNAL));
  box.write(JOURNAL, journal);
  // The snapshot is past that line, so only a replay meets it.
  expect(idsIn(box)).toEqual(before);
  expect(box.json(["doctor", "--deep"]).status).toBe(1);
  rmSync(box.path(SNAPSHOT));
  for (const args of [["status"], ["connect"], ["start-goal", "--goal-text", "Again"]])
    expect(box.fails(1, "damaged_state", args).hint).toBe("loopx doctor");
  expect(box.read(JOURNAL)).toBe(journal);
});
