import { describe, expect, onTestFinished, test } from "vitest";
import { Refusal } from "../../src/kernel/refusal.js";
import type { Need } from "../../src/kernel/retention.js";
import { FORMAT, type Store } from "../../src/store/store.js";
import { AUTHOR, commitsOf, count, finishMany, increment, outcome, todo, write } from "./records.js";

/** Makes a newly connected project, and gives a way to open connections to it. */
export type StoreFactory = () => Promise<() => Store | Promise<Store>>;

/** What every store must do. */
export function storeSuite(name: string, create: StoreFactory) {
  async function project() {
    const connect = await create();
    const open = async () => {
      const store = await connect();
      onTestFinished(() => store.close());
      return store;
    };
    return { store: await open(), open };
  }
  const todoIds = async (store: Store, need?: Need) => [...(await store.read(need)).state.todos.keys()].sort();

  describe(`the ${name} store`, () => {
    test("starts with one commit, which names the format", async () => {
      const { store } = await project();
      expect((await store.read()).seq).toBe(1);
      expect(await commitsOf(store)).toMatchObject([
        { format: FORMAT, seq: 1, events: [{ type: "project_connected" }] },
      ]);
    });

    test("shows each kind of change to another connection", async () => {
      const { store, open } = await project();
      const other = await open();
      await other.read();
      await write(store, [todo("a", { answer: "yes", notes: ["1"] }), todo("b")]);
      await write(store, [
        { patch: "todos", id: "a", set: { text: "New", answer: null } },
        { append: "todos", id: "a", field: "notes", items: ["2", "3"], keep: 2 },
        { drop: "todos", id: "b" },
      ]);
      expect([...(await other.read()).state.todos.values()]).toEqual([
        { id: "a", goal: "goal", text: "New", status: "open", notes: ["2", "3"] },
      ]);
    });

    test("keeps any text as it was given", async () => {
      const { store, open } = await project();
      const text = `"'\\ \r\n\u2028 \0 日本語 🙂 \ud800 ${"é".repeat(300_000)}`;
      await write(store, [todo("__proto__", { text })], text);
      expect((await (await open()).read()).state.todos.get("__proto__")?.text === text).toBe(true);
      expect((await commitsOf(store, "newest_first"))[0]?.events[0]?.text === text).toBe(true);
    });

    test("never changes a state that it handed out", async () => {
      const { store } = await project();
      await increment(store);
      const { state } = await store.read();
      await increment(store);
      expect(state.counters.get("count")?.value).toBe(1);
    });

    test("commits nothing for a refusal or a rule that throws, and goes on working", async () => {
      const { store } = await project();
      const result = new Refusal("usage", "No.");
      expect((await store.transact({}, AUTHOR, (state) => ({ result, events: [], state }))).result).toBe(result);
      const faulty = () => {
        throw new Error("a bug");
      };
      await expect(store.transact({}, AUTHOR, faulty)).rejects.toThrow("a bug");
      expect((await store.read()).seq).toBe(1);
      expect(await increment(store)).toBe(1);
    });

    test("puts concurrent transactions in one order", async () => {
      const { store, open } = await project();
      const stores = [store, await open(), await open()];
      const results = await Promise.all(Array.from({ length: 24 }, (_, n) => increment(stores[n % 3] as Store)));
      expect(results.sort((a, b) => a - b)).toEqual(Array.from({ length: 24 }, (_, n) => n + 1));
      expect(await count(store)).toBe(24);
    });

    test("gives history in both orders, with author, time and event counts", async () => {
      const { store } = await project();
      const { now } = await store.transact({}, AUTHOR, (state) => {
        const one = outcome(state, null, [], "twice");
        return { ...one, events: [...one.events, ...one.events] };
      });
      await finishMany(store);
      await increment(store);
      const commits = await commitsOf(store);
      expect(commits.map(({ seq, eventsBefore }) => `${seq}:${eventsBefore}`)).toEqual(["1:0", "2:1", "3:3", "4:4"]);
      expect(commits[1]).toMatchObject({ at: now, actor: AUTHOR });
      expect(await commitsOf(store, "newest_first")).toEqual(commits.toReversed());
    });

    test("takes writes after a reader leaves history early", async () => {
      const { store } = await project();
      await increment(store);
      for await (const _ of store.history("newest_first")) break;
      expect(await increment(store)).toBe(2);
    });

    test("loads retired records only by need, with what they refer to", async () => {
      const { store, open } = await project();
      const turn = { id: "u1", todo: "old", status: "written_back" };
      await write(store, [
        todo("live", { after: ["done1"] }),
        todo("old", { status: "done", after: ["done2"], turn: "u1" }),
        { put: "turns", value: turn },
      ]);
      await finishMany(store);
      const other = await open();
      expect(await todoIds(other, { todos: ["old", "unknown", undefined] })).toEqual(["done1", "done2", "live", "old"]);
      expect((await other.read({ todos: ["old"] })).state.turns.get("u1")).toEqual(turn);
      expect(await todoIds(other, { turns: ["u1"] })).toEqual(["done1", "live", "old"]);
      expect(await todoIds(other, { todos: "all" })).toHaveLength(602);
      expect(await todoIds(other, { todos: Array.from({ length: 40 }, (_, n) => `done${n}`) })).toHaveLength(41);
      expect(await todoIds(other)).toEqual(["done1", "live"]);
      const seen = await other.transact({ todos: ["done7"] }, AUTHOR, (state) =>
        outcome(state, state.todos.has("done7"), []),
      );
      expect(seen.result).toBe(true);
    });

    test("gives the latest version of a record that retired, came back and retired again", async () => {
      const { store, open } = await project();
      const versions = async () => {
        const needs: Need[] = [{ todos: ["done5"] }, { todos: "all" }];
        return Promise.all(
          needs.map(async (need) => (await (await open()).read(need)).state.todos.get("done5")?.status),
        );
      };
      await finishMany(store);
      await write(store, [todo("done5")]);
      expect(await versions()).toEqual(["open", "open"]);
      await write(store, [todo("done5", { status: "cancelled" })]);
      await finishMany(store, "later");
      expect(await versions()).toEqual(["cancelled", "cancelled"]);
    });

    test("keeps blobs by content", async () => {
      const { store, open } = await project();
      const texts = ["", "output\n", "日本語\0"];
      const hashes = await Promise.all(texts.map((text) => store.putBlob(text)));
      const other = await open();
      expect(await Promise.all(hashes.map((hash) => other.getBlob(hash)))).toEqual(texts);
      expect(await other.putBlob("output\n")).toBe(hashes[1]);
      expect(await other.getBlob("0".repeat(64))).toBeUndefined();
    });
  });
}
