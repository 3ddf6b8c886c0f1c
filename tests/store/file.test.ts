import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { catchUp, compareCopy } from "../../src/store/file/recovery.js";
import { createFileStore, FileStore } from "../../src/store/file/store.js";
import { EVERYTHING, FORMAT } from "../../src/store/store.js";
import { withChecksum } from "../../src/system/checksum.js";
import { Sandbox } from "../support/sandbox.js";
import { AUTHOR, commitsOf, count, finishMany, increment, todo, write } from "./records.js";
import { storeSuite } from "./suite.js";

function project() {
  const dir = new Sandbox({ git: false }).path(".loopx");
  createFileStore(dir, AUTHOR);
  const files = () =>
    readdirSync(dir, { recursive: true, encoding: "utf8" })
      .map((name) => join(dir, name))
      .filter((path) => statSync(path).isFile());
  return {
    dir,
    open: () => new FileStore(dir),
    journal: join(dir, "journal.jsonl"),
    snapshot: join(dir, "state.json"),
    shards: () => files().filter((path) => path.startsWith(join(dir, "index"))),
    contents: () => files().map((path) => [path, readFileSync(path, "latin1")]),
  };
}
type Project = ReturnType<typeof project>;

function edit(path: string, change: (text: string) => string) {
  writeFileSync(path, change(readFileSync(path, "utf8")));
}

storeSuite("file", async () => project().open);

test("the recovery copy takes no commit that its writer has yet to sync", async () => {
  const { dir, open, journal } = project();
  const copy = join(dir, "../copy");
  const synced = readFileSync(journal);
  await increment(open());
  catchUp(dir, copy, synced.length);
  writeFileSync(journal, synced);
  expect(compareCopy(dir, copy)).toBe("follows");
});

test("connecting again keeps the journal", async () => {
  const { dir, open } = project();
  await increment(open());
  expect(createFileStore(dir, AUTHOR)).toBe(false);
  expect(await count(open())).toBe(1);
});

test("a snapshot of many todos gives back each of them, in order", async () => {
  const { open, snapshot } = project();
  const kinds = [
    {},
    { after: ["t0"] },
    { text: "Größe | 大小\n😀" },
    { check: { command: "true" }, text: "a\x7fb" },
    { text: "" },
  ];
  await write(
    open(),
    Array.from({ length: 600 }, (_, n) =>
      todo(`t${n}`, { ...kinds[n % 5], order: n, ...(n % 7 === 0 && { priority: n % 3 }) }),
    ),
  );
  await write(open(), [{ patch: "todos", id: "t1", set: { text: "Changed after the snapshot" } }]);
  // The first release takes only the number 1, and rebuilds any other snapshot that does not claim a later number.
  expect(JSON.parse(readFileSync(snapshot, "utf8")).format).toBe("1-columns");
  const cached = [...(await open().read()).state.todos];
  rmSync(snapshot);
  expect(cached).toHaveLength(600);
  expect(cached).toStrictEqual([...(await open().read()).state.todos]);
});

describe("the caches are rebuilt", () => {
  const harms: Record<string, (project: Project, earlier: Map<string, Buffer>) => unknown> = {
    "a deleted snapshot": ({ snapshot }) => rmSync(snapshot),
    "an empty snapshot": ({ snapshot }) => writeFileSync(snapshot, ""),
    "a cut snapshot": ({ snapshot }) => edit(snapshot, (text) => text.slice(0, -20)),
    "an edited snapshot": ({ snapshot }) => edit(snapshot, (text) => text.replace('"value":2', '"value":9')),
    "a stale snapshot": ({ snapshot }, earlier) => writeFileSync(snapshot, earlier.get(snapshot) as Buffer),
    "another project's snapshot": async ({ snapshot }) => {
      const other = project();
      await finishMany(other.open(), "other");
      writeFileSync(snapshot, readFileSync(other.snapshot));
    },
    "a deleted index": ({ dir }) => rmSync(join(dir, "index"), { recursive: true }),
    "a deleted shard": ({ shards }) => rmSync(shards()[0] as string),
    "a stale index": ({ shards }, earlier) => shards().map((path) => writeFileSync(path, earlier.get(path) ?? "")),
    "an edited index": ({ shards }) => shards().map((path) => edit(path, (text) => text.replace("Do ", "No "))),
    "a torn index": ({ shards }) => shards().map((path) => edit(path, (text) => text.slice(0, -30))),
  };

  test.each(Object.entries(harms))("after %s", async (_, harm) => {
    const made = project();
    await increment(made.open());
    await finishMany(made.open());
    const earlier = new Map([made.snapshot, ...made.shards()].map((path) => [path, readFileSync(path)]));
    await increment(made.open());
    await finishMany(made.open(), "later");
    const { state } = await made.open().read(EVERYTHING);
    await harm(made, earlier);
    expect((await made.open().read(EVERYTHING)).state).toEqual(state);
    expect(await increment(made.open())).toBe(3);
    expect((await made.open().read()).state.todos.size).toBe(0);
    expect((await made.open().read(EVERYTHING)).state.todos).toEqual(state.todos);
  });
});

describe("the journal", () => {
  test("skips a line torn at any byte, and is only appended to", async () => {
    const { open, journal } = project();
    await increment(open());
    const before = readFileSync(journal);
    await increment(open(), "日本");
    const whole = readFileSync(journal);
    for (let end = before.length; end < whole.length - 1; end++) {
      writeFileSync(journal, whole.subarray(0, end));
      expect(await count(open())).toBe(1);
    }
    expect(await increment(open(), "after")).toBe(2);
    expect(readFileSync(journal).indexOf(whole.subarray(0, -2))).toBe(0);
    expect((await commitsOf(open(), "newest_first")).map(({ events }) => events[0]?.text)).toEqual([
      "after",
      undefined,
      undefined,
    ]);
  });

  test("counts the first of two lines with one parent", async () => {
    const { open, journal } = project();
    await increment(open());
    const before = readFileSync(journal);
    await increment(open(), "loser");
    const loser = readFileSync(journal).subarray(before.length);
    writeFileSync(journal, before);
    await increment(open(), "winner");
    appendFileSync(journal, loser);
    expect(await increment(open(), "next")).toBe(3);
    const commits = await commitsOf(open());
    expect(commits.slice(2).map(({ events }) => events[0]?.text)).toEqual(["winner", "next"]);
    expect(await commitsOf(open(), "newest_first")).toEqual(commits.toReversed());
  });

  test("survives Windows line endings", async () => {
    const { open, journal } = project();
    await increment(open());
    await increment(open());
    edit(journal, (text) => text.replaceAll("\n", "\r\n"));
    expect(await increment(open())).toBe(3);
    expect(await commitsOf(open(), "newest_first")).toHaveLength(4);
  });

  test("is written past a lock that a dead process left", async () => {
    const { dir, open } = project();
    mkdirSync(join(dir, "lock"));
    expect(await increment(open())).toBe(1);
  });

  test("is damaged for a connection that saw commits which are now gone", async () => {
    const { open, journal } = project();
    const store = open();
    await increment(store);
    const before = readFileSync(journal);
    await increment(store);
    writeFileSync(journal, before);
    await expect(increment(store)).rejects.toMatchObject({ code: "damaged_state" });
  });
});

describe("state that cannot be trusted is refused and left as it is", () => {
  const newer = JSON.stringify({ format: FORMAT + 1, seq: 5 });
  const cases: [string, string, (project: Project) => void][] = [
    ["a missing journal", "damaged_state", ({ journal }) => rmSync(journal)],
    ["an empty journal", "damaged_state", ({ journal }) => writeFileSync(journal, "")],
    ["a garbled journal", "damaged_state", ({ journal }) => writeFileSync(journal, "null\n[1]\n\0\0")],
    ["an edited commit", "damaged_state", ({ journal }) => edit(journal, (text) => text.replace("third", "THIRD"))],
    ["a gap", "damaged_state", ({ journal }) => edit(journal, (text) => text.replace(/.*second.*/, ""))],
    [
      "a journal that ends before the snapshot",
      "damaged_state",
      ({ journal }) => edit(journal, (text) => text.split("\n")[0] as string),
    ],
    ["a newer commit", "newer_format", ({ journal }) => appendFileSync(journal, withChecksum(newer).bytes)],
    ["a newer commit with another checksum", "newer_format", ({ journal }) => appendFileSync(journal, newer)],
    ["a newer snapshot", "newer_format", ({ snapshot }) => writeFileSync(snapshot, withChecksum(newer).bytes)],
    ["a newer snapshot with another checksum", "newer_format", ({ snapshot }) => writeFileSync(snapshot, newer)],
  ];

  test.each(cases)("%s", async (_, code, harm) => {
    const made = project();
    for (const text of ["first", "second", "third"]) await increment(made.open(), text);
    harm(made);
    const before = made.contents();
    await expect(made.open().read()).rejects.toMatchObject({ code });
    await expect(increment(made.open())).rejects.toMatchObject({ code });
    await expect(commitsOf(made.open(), "newest_first")).rejects.toMatchObject({ code });
    expect(made.contents()).toEqual(before);
  });
});

test("an altered blob reads as absent until it is stored again", async () => {
  const { dir, open } = project();
  const hash = await open().putBlob("output");
  writeFileSync(join(dir, "blobs", hash.slice(0, 2), hash.slice(2)), "other");
  expect(await open().getBlob(hash)).toBeUndefined();
  await open().putBlob("output");
  expect(await open().getBlob(hash)).toBe("output");
});

test("a store that only reads lets go of what others have finished", async () => {
  const { open } = project();
  const [reader, writer] = [open(), open()];
  await reader.read();
  for (const prefix of "abcde") {
    await finishMany(writer, prefix);
    expect((await reader.read()).state.todos.size).toBeLessThanOrEqual(600);
  }
  expect((await reader.read({ todos: ["a0"] })).state.todos.get("a0")?.status).toBe("done");
});
