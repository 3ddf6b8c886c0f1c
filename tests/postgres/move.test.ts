import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { scratchServer } from "./server.js";

const server = await scratchServer();
const as = { env: { PGPASSWORD: server.password } };
const move = (name: string) => ["store", "move", server.url, "--store-project", name];
const join = (name: string) => ["connect", "--store", server.url, "--store-project", name];
const texts = (box: Sandbox): string[] =>
  box.ok(["todo", "list", "--all", "--limit", "0"], as).todos.map((todo: { text: string }) => todo.text);

function started() {
  const box = new Sandbox();
  box.goal();
  box.add("First");
  return box;
}

test("a project goes there and back, and each old place points to the new", () => {
  const [box, other] = [started(), new Sandbox()];
  expect(box.fails(3, "state_exists", join("trip")).hint).toContain("loopx store move");
  box.fails(3, "human_only", move("trip"), { agent: "bot" });
  expect(box.ok(move("trip")).verified).toBe(true);
  for (const name of readdirSync(box.path(".loopx")).filter((name) => name.includes(".json")))
    expect(box.read(`.loopx/${name}`)).not.toContain(server.password);
  expect(other.ok(join("trip")).created).toBe(false);
  other.ok(["todo", "add", "Second"], as);

  rmSync(box.path(".loopx/store.json"));
  expect(box.fails(1, "store_moved", ["todo", "add", "Lost"]).hint).toMatch(/^loopx connect --store .* trip$/);
  box.ok(move("trip"));

  box.ok(["store", "move", "file"], as);
  expect(texts(box)).toEqual(expect.arrayContaining(["First", "Second"]));
  expect(other.fails(1, "store_moved", ["todo", "add", "Lost"], as).message).toContain(box.dir);
  box.add("Third");
  box.ok(move("trip"));
  expect(texts(other)).toContain("Third");

  rmSync(box.path(".loopx"), { recursive: true });
  box.fails(1, "store_moved", ["status"]);
  box.fails(1, "store_moved", ["restore"]);
  box.ok(join("trip"));
  box.ok(["doctor", "--deep"], as);
});

test("a move that is refused or fails leaves the project where it was", async () => {
  const box = started();
  new Sandbox().ok(join("taken"));
  box.fails(3, "state_exists", move("taken"));
  const url = await server.createDatabase();
  new Sandbox().ok(["connect", "--store", url, "--store-project", "other"]);
  box.fails(1, "store_error", ["store", "move", `${url}?options=-c%20default_transaction_read_only%3Don`]);
  expect(box.read(".loopx/journal.jsonl")).toContain("movedTo");
  box.add("Still here");
  box.ok(["doctor", "--deep"]);
});

test("every write that was acknowledged during a move arrives", async () => {
  const box = started();
  const acknowledged: string[] = [];
  let moved: Promise<{ status: number | null }> | undefined;
  const writer = async (name: string) => {
    for (let n = 0; n < 6; n++) {
      if (n === 2) moved ??= box.start(move("busy")).done;
      const { status, stdout } = await box.start(["--json", "todo", "add", `${name}${n}`], as).done;
      if (status === 0) acknowledged.push(`${name}${n}`);
      else expect(JSON.parse(stdout).error.code).toBe("store_moved");
    }
  };
  await Promise.all(["a", "b"].map(writer));
  expect((await moved)?.status).toBe(0);
  expect(
    texts(box)
      .filter((text) => /^[ab]\d$/.test(text))
      .sort(),
  ).toEqual(acknowledged.sort());
});

test("backup, restore, repair and blobs work in a database", async () => {
  const box = started();
  const id = box.add("Checked", "--check", "echo some output");
  box.ok(["todo", "claim", id]);
  box.write("work.txt", "done");
  box.ok(["todo", "update", id, "--status", "done"]);
  const { blobs } = box.ok(move("kept"));
  expect(blobs).toBeGreaterThan(0);
  expect(box.ok(["backup", "../b"], as).blobs).toBe(blobs);
  box.ok(["todo", "add", "Later"], as);
  box.fails(3, "state_exists", ["restore", "../b"], as);
  expect(box.ok(["restore", "../b", "--force"], as).kept).toContain("kept.replaced-");
  expect(texts(box)).not.toContain("Later");
  await server.query(
    "DELETE FROM loopx.records WHERE kind = 'todos' AND project = (SELECT id FROM loopx.projects WHERE name = 'kept')",
  );
  box.fails(1, "doctor_failed", ["doctor", "--deep"], as);
  box.ok(["doctor", "--fix", "--deep"], as);
  expect(texts(box)).toContain("First");
});

test("run --wait takes up work when another checkout answers a gate", async () => {
  const [box, other] = [started(), new Sandbox()];
  box.ok(move("waits"));
  other.ok(join("waits"));
  const gate = other.ok(["gate", "ask", "Go on?", "--blocks-goal"], as).gate.id;
  const { output } = box.start(["run", "--wait", "--", "sh", "-c", "echo >> $SCRATCH/ran"], as);
  await expect.poll(() => output.stdout + output.stderr, { timeout: 15_000 }).toMatch(/wait/i);
  expect(box.tally("ran")).toBe(0);
  other.ok(["gate", "approve", gate], as);
  await expect.poll(() => box.tally("ran"), { timeout: 15_000 }).toBeGreaterThan(0);
});
