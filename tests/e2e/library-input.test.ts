// The library as plain JavaScript calls it, with no compiler to catch a mistake.
import { expect, test } from "vitest";
import { type Entry, keysOf, library, methodsOf, projectIn } from "../support/library.js";
import { Sandbox } from "../support/sandbox.js";

/** Good values for the keys that some method needs, so that the key under test is the only mistake. */
const NEEDED = {
  ...{ goalText: "Ship", text: "Build", todoId: "t1", gateId: "g1", question: "Which?", answer: "This" },
  ...{ parts: ["Half"], note: "Why", to: "file", every: "1h", key: "send", file: "../backup" },
};
const COMMAND: Record<string, object> = { runEffect: { command: ["true"] } };

const usage = (words: string) => ({ code: "usage", exitCode: 2, message: expect.stringContaining(words) });

test("every entry point refuses unknown keys and wrong types, names the key, and writes nothing", async () => {
  const box = new Sandbox();
  box.goal();
  const journal = box.read(".loopx/journal.jsonl");
  const where = { cwd: box.dir, env: box.env() };
  const project = projectIn(box);
  const here = (given: unknown) => (given?.constructor === Object ? { ...where, ...given } : given);
  const entries: [string, Entry][] = [
    ...methodsOf(project),
    ["openProject", async (given, ...more) => (library.openProject as unknown as Entry)(here(given), ...more)],
    ["runTurn", (given, ...more) => (library.runTurn as Entry)(here(given), ...more)],
  ];
  for (const [name, entry] of entries) {
    const keys = await keysOf(entry);
    expect(keys, name).toEqual(expect.arrayContaining(["goalId", "dryRun"]));
    const good = {
      ...Object.fromEntries(Object.entries(NEEDED).filter(([key]) => keys.includes(key))),
      ...COMMAND[name],
    };
    for (const key of keys)
      for (const wrong of [Symbol(), 5n, new Date(), [{}], Number.NaN])
        await expect(entry({ ...good, [key]: wrong }), `${name} ${key}`).rejects.toMatchObject(usage(`"${key}" needs`));
    for (const args of [["t1"], [null], [[]], [new URL("file:///")], [good, { dryRun: true }]])
      await expect(entry(...args), name).rejects.toMatchObject(usage(`${name} takes one object`));
  }
  expect(box.read(".loopx/journal.jsonl")).toBe(journal);
});

test.each([
  ["answerGate", { gateId: "g1", text: "Yes" }, 'Unknown key "text". The keys are gateId, note, ifPending, answer'],
  ["answerGate", { gateId: "g1" }, '"answer" is required.'],
  ["shouldRun", { noPoll: true }, 'Unknown key "noPoll". The keys are poll, goalId, dryRun.'],
  ["status", { all: true }, 'Unknown key "all".'],
  ["status", { goalId: "" }, '"goalId" needs'],
  ["run", { command: ["true"], watch: () => {} }, 'Unknown key "watch".'],
  ["addTodo", { text: 5 }, '"text" needs text, not 5.'],
  ["claimTodo", { ttl: 600 }, '"ttl" needs a duration such as 90s, 1h30m or 2d, not 600.'],
])("%s(%o) says: %s", async (name, input, words) => {
  const methods = Object.fromEntries(methodsOf(projectIn(new Sandbox({ git: false }))));
  await expect(methods[name]?.(input)).rejects.toMatchObject(usage(words));
});

test("runTurn needs one of command and worker", async () => {
  const box = new Sandbox({ git: false });
  const where = { cwd: box.dir, env: box.env() };
  for (const args of [[], [where], [{ ...where, command: [] }], [{ ...where, command: ["true"], worker: () => {} }]])
    await expect((library.runTurn as Entry)(...args)).rejects.toMatchObject(usage('either "command" or "worker"'));
});

test("methods work as callbacks", async () => {
  const box = new Sandbox({ git: false });
  box.goal();
  const project = projectIn(box);
  await Promise.all([{ text: "One" }, { text: "Two" }].map(project.addTodo)).then(project.close);
  expect(box.ok(["todo", "list"]).todos).toHaveLength(2);
});

test("a variable that is not text is named", async () => {
  const box = new Sandbox({ git: false });
  const options = { cwd: box.dir, env: { ...box.env(), PORT: 3000 }, command: ["true"] };
  await expect((library.runTurn as Entry)(options)).rejects.toMatchObject(usage('"env" needs text for PORT'));
});
