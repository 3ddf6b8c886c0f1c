import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TABLES } from "../../src/kernel/state.js";
import { getBlob } from "../../src/store/file/blobs.js";
import { readSnapshot } from "../../src/store/file/snapshot.js";
import { FileStore } from "../../src/store/file/store.js";
import { EVERYTHING } from "../../src/store/store.js";
import { REPO, Sandbox } from "../support/sandbox.js";

const FIXTURE = join(REPO, "fixtures/state/format-1");
const { now, readings } = JSON.parse(readFileSync(join(FIXTURE, "expected.json"), "utf8"), (key, value) =>
  // These are worded afresh at each reading, and are not part of what was stored.
  key === "why" || key === "message" ? undefined : value,
);
const env = { NODE_OPTIONS: `--require "${join(REPO, "tests/support/frozen.cjs")}"`, TEST_NOW: now };

function opened() {
  const box = new Sandbox({ git: false });
  rmSync(box.path("README.md"));
  cpSync(join(FIXTURE, "workspace"), box.dir, { recursive: true });
  cpSync(join(FIXTURE, "state"), box.path(".loopx"), { recursive: true });
  return box;
}

test("the fixture holds every kind of record, a snapshot with a tail, an index and its blobs", async () => {
  const dir = opened().path(".loopx");
  const snapshot = readSnapshot(dir);
  const { state, seq } = await new FileStore(dir).read(EVERYTHING);
  expect(TABLES.filter((table) => state[table].size === 0)).toEqual([]);
  expect(snapshot?.head.seq).toBeLessThan(seq);
  const indexed = new Set(Object.keys(snapshot?.index ?? {}).map((shard) => shard.split("-")[0]));
  expect([...indexed].sort()).toEqual(["effects", "facts", "gates", "spends", "todos", "turns"]);
  expect(getBlob(dir, state.effects.get("announce")?.outputBlob ?? "")).toContain("announced");
});

test.each([
  ["with its snapshot", []],
  ["from its journal alone", ["state.json", "index"]],
])("a format 1 project opens whole %s, and work goes on", (_, lost) => {
  const box = opened();
  for (const name of lost) rmSync(box.path(`.loopx/${name}`), { recursive: true });
  for (const [words, expected] of Object.entries<object>(readings))
    expect(box.ok(words.split(" "), { env }), words).toMatchObject(expected);

  const builder = { env, agent: "builder" };
  box.write("manual.txt", "Finished\n");
  expect(box.ok(["todo", "complete"], builder).evidence.changed_files).toEqual(["manual.txt"]);
  box.fails(3, "gate_pending", ["todo", "claim", "release"], builder);
  box.ok(["gate", "approve", "ship"], { env });
  expect(box.ok(["todo", "claim"], builder).todo.id).toBe("release");
  box.fails(3, "key_conflict", ["effect", "run", "--key", "announce", "--", "echo", "again"], builder);
  expect(box.ok(["todo", "reopen", "dropped"], { env }).todo.status).toBe("open");
  box.ok(["doctor", "--deep"], { env });
});
