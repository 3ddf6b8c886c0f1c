// The binary is killed on entering each system call that changes its state folder, one run for each.
import { cpSync, existsSync, rmSync } from "node:fs";
import { beforeEach, expect } from "vitest";
import { apply, emptyState } from "../../src/kernel/state.js";
import { FileStore } from "../../src/store/file/store.js";
import { EVERYTHING } from "../../src/store/store.js";
import { Sandbox } from "../support/sandbox.js";
import { testOn } from "../support/systems.js";
import { CHANGING, changesState, nameOf, needStrace, traced } from "./strace.js";

beforeEach(needStrace);

/** Calls `check` after each kill, and gives the calls at which it killed. */
async function killAtEachCall(box: Sandbox, args: string[], check: (call: string) => Promise<void>) {
  // The state goes back together with its recovery copy, since writes refuse a journal that is behind the copy.
  const folders = [".loopx", "../home/.local"].map((name, index) => ({
    dir: box.path(name),
    saved: box.path(`../saved-${index}`),
  }));
  for (const { dir, saved } of folders) if (existsSync(dir)) cpSync(dir, saved, { recursive: true });
  const attempt = (...flags: string[]) => {
    for (const { dir, saved } of folders) {
      rmSync(dir, { recursive: true, force: true });
      if (existsSync(saved)) cpSync(saved, dir, { recursive: true });
    }
    return traced(box, ["-e", `trace=${CHANGING}`, ...flags], args);
  };
  const killAt = (point: number, calls: string[], tries: number): void => {
    const call = calls.filter(changesState)[point] as string;
    const indices = calls.flatMap((each, index) => (changesState(each) ? [index] : []));
    const nth = calls.slice(0, (indices[point] as number) + 1).filter((each) => nameOf(each) === nameOf(call)).length;
    const killed = attempt("-e", `inject=${nameOf(call)}:signal=KILL:when=${nth}`);
    const reached = killed.calls.filter(changesState).length;
    if (killed.signal === "SIGKILL" && reached === point + 1 && changesState(killed.calls.at(-1) as string)) return;
    // Node's own calls count too, and their number can vary, so a kill that missed is aimed again.
    if (tries === 0) throw new Error(`No kill landed on ${call}`);
    killAt(point, attempt().calls, tries - 1);
  };
  // The first run fills the code cache.
  attempt();
  const { calls, status, stderr } = attempt();
  expect(status, stderr).toBe(0);
  const points = calls.filter(changesState);
  for (const [point, call] of points.entries()) {
    killAt(point, calls, 10);
    await check(call);
  }
  return points.join("\n");
}

/** The state as a command reads it, which must be what the journal alone gives. */
async function soundState(box: Sandbox, call: string) {
  const store = new FileStore(box.path(".loopx"));
  let replayed = emptyState();
  for await (const { events } of store.history("oldest_first")) replayed = apply(replayed, events);
  expect((await store.read(EVERYTHING)).state, call).toEqual(replayed);
  return replayed;
}

testOn("linux")("connecting can be run again after a kill at any point", async () => {
  const box = new Sandbox();
  const created = new Set<boolean>();
  const points = await killAtEachCall(box, ["connect"], async (call) => {
    created.add(box.ok(["connect"]).created);
    await soundState(box, call);
    expect(box.git("status", "--porcelain"), call).toBe("");
  });
  expect(points).toMatch(/^link.*journal\.jsonl/m);
  expect(created).toEqual(new Set([true, false]));
});

testOn("linux").for([
  { kind: "a write", rewrites: false },
  { kind: "a write that rewrites the snapshot", rewrites: true },
])("$kind is whole or absent after a kill at any point", async ({ rewrites }) => {
  const box = new Sandbox({ git: false });
  box.goal();
  box.add("Kept", "--id", "kept");
  // A finished todo moves to the index with the next snapshot, and long text brings that on.
  box.ok(["todo", "cancel", box.add("Dropped", "--id", "dropped")]);
  const text = rewrites ? "語".repeat(7000) : "New";
  const add = ["todo", "add", text, "--id", "new"];
  const landed = new Set<boolean>();
  const points = await killAtEachCall(box, add, async (call) => {
    landed.add((await soundState(box, call)).todos.has("new"));
    box.ok(add);
    const { todos } = await soundState(box, call);
    const found = [...todos.values()].map((todo) => `${todo.text} ${todo.status}`);
    expect(found, call).toEqual(["Kept open", "Dropped cancelled", `${text} open`]);
  });
  expect(landed).toEqual(new Set([false, true]));
  expect(points).toMatch(/^write.*journal\.jsonl.*^fdatasync.*journal\.jsonl/ms);
  expect(/^write.*\/index\/.*^rename.*state\.json/ms.test(points)).toBe(rewrites);
});
