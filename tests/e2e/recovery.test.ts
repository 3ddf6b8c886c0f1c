import { closeSync, existsSync, openSync, readdirSync, renameSync, rmSync, writeSync } from "node:fs";
import { expect, test } from "vitest";
import { folderRisk } from "../../src/operations/doctor/surroundings.js";
import { commitsAfter } from "../../src/store/file/journal.js";
import { HOUR, Sandbox } from "../support/sandbox.js";

const JOURNAL = ".loopx/journal.jsonl";
const COPIES = "../home/.local/state/loopx/recovery";
const AGENT = { agent: "ada" };

function project() {
  const box = new Sandbox();
  box.goal();
  box.add("First");
  box.add("Second");
  return box;
}

const texts = (box: Sandbox): string[] => box.ok(["todo", "list"]).todos.map((todo: { text: string }) => todo.text);
const check = (body: { checks: { name: string }[] }, name: string) => body.checks.find((one) => one.name === name);

test("a backup carries commits and blobs to another project, and a cut or altered one is refused", () => {
  const box = project();
  box.ok(["todo", "claim", box.add("Third")], AGENT);
  const { file, commits } = box.ok(["backup", "../saved"]);
  box.fails(2, "usage", ["backup", "README.md"]);
  const whole = box.read(file);
  const other = new Sandbox();
  for (const bad of [whole.slice(0, whole.indexOf('{"sha256"')), whole.replace("First", "Frist"), "notes\n"]) {
    other.write("../bad", bad);
    other.fails(1, "bad_backup", ["restore", "../bad"]);
  }
  expect(existsSync(other.path(JOURNAL))).toBe(false);
  expect(other.ok(["restore", file])).toMatchObject({ commits, blobs: 1, kept: null });
  other.ok(["backup", "../again"]);
  expect(other.read("../again")).toBe(whole);
});

test("replacing state takes --force and a person, shuts out an earlier writer, and can be undone", () => {
  const box = project();
  box.ok(["backup", "../saved"]);
  box.add("Later");
  const before = box.read(JOURNAL);
  box.fails(3, "state_exists", ["restore", "../saved"]);
  box.fails(3, "human_only", ["restore", "../saved", "--force"], AGENT);
  box.ok(["restore", "../saved", "--force", "--dry-run"]);
  const writer = openSync(box.path(JOURNAL), "a+");
  const { kept } = box.ok(["restore", "../saved", "--force"]);
  writeSync(writer, "\nlate\n");
  expect(() => [...commitsAfter(writer, undefined)]).toThrow(/damaged/);
  closeSync(writer);
  expect(box.read(`${kept}/journal.jsonl`)).toBe(before);
  expect(texts(box)).not.toContain("Later");
  box.ok(["restore", kept, "--force"]);
  expect(texts(box)).toContain("Later");
});

test("after git clean, nothing starts empty until a person decides", () => {
  const box = project();
  const before = texts(box);
  box.git("clean", "-fdxq");
  for (const args of [["status"], ["connect"], ["start-goal", "--goal-text", "Again"]])
    expect(box.fails(1, "not_connected", args).hint).toBe("loopx restore");
  for (const args of [["restore"], ["connect", "--fresh"], ["doctor", "--fix"]])
    box.fails(3, "human_only", args, AGENT);
  box.ok(["restore"]);
  expect(texts(box)).toEqual(before);
  box.git("clean", "-fdxq");
  expect(box.ok(["connect", "--fresh"]).created).toBe(true);
  expect(readdirSync(box.path(COPIES))).toHaveLength(2);
});

test("reads and dry runs leave the copy alone, and a home that cannot hold it fails nothing", () => {
  const box = project();
  rmSync(box.path(COPIES), { recursive: true });
  box.ok(["doctor"]);
  box.ok(["todo", "add", "Maybe", "--dry-run"]);
  box.ok(["todo", "add", "Third"], { env: { XDG_STATE_HOME: box.path("README.md") } });
  expect(existsSync(box.path(COPIES))).toBe(false);
});

test.each([
  ["an altered line", (text: string) => text.replace("First", "Frist")],
  ["an emptied journal", () => ""],
])("--fix mends %s from the copy, for an agent too", (_, damage) => {
  const box = project();
  const before = texts(box);
  box.write(JOURNAL, damage(box.read(JOURNAL)));
  expect(box.fails(1, "doctor_failed", ["doctor", "--deep"]).hint).toBe("loopx doctor --fix");
  expect(check(box.ok(["doctor", "--fix"], AGENT), "fix")).toMatchObject({
    status: "ok",
    message: expect.stringContaining("No later commit is known"),
  });
  expect(texts(box)).toEqual(before);
});

test("without a copy, --fix names the loss and leaves it to a person", () => {
  const box = project();
  rmSync(box.path(COPIES), { recursive: true });
  const damaged = box.read(JOURNAL).replace("First", "Frist");
  box.write(JOURNAL, damaged);
  expect(box.fails(3, "human_only", ["doctor", "--fix"], AGENT).message).toContain("commits 4 to 5");
  expect(check(box.ok(["doctor", "--fix"]), "fix")).toMatchObject({
    status: "warn",
    message: expect.stringContaining("Lost: commits 4 to 5"),
  });
  const [shelf] = readdirSync(box.path(".loopx/replaced"));
  expect(box.read(`.loopx/replaced/${shelf}/journal.jsonl`)).toBe(damaged);
});

const EFFECT = ["effect", "run", "--key", "k", "--", "sh", "-c", 'echo >> "$SCRATCH/runs"'];
const copyIn = (box: Sandbox): string => `${COPIES}/${readdirSync(box.path(COPIES))[0]}/journal.jsonl`;

/** A project whose journal has lost an effect, and 30 bytes more if it is `torn`. */
function cutProject({ torn = false } = {}) {
  const box = project();
  const earlier = box.read(JOURNAL);
  box.ok(EFFECT);
  box.write(JOURNAL, torn ? earlier.slice(0, -30) : earlier);
  return box;
}

test.each([false, true])("a cut journal (torn: %s) takes no write until it is mended from the copy", (torn) => {
  const box = cutProject({ torn });
  const cut = box.read(JOURNAL);
  for (const args of [EFFECT, ["todo", "claim"], ["backup", "../saved"]]) box.fails(1, "damaged_state", args);
  expect(box.read(JOURNAL)).toBe(cut);
  expect(box.fails(1, "doctor_failed", ["doctor"]).hint).toBe("loopx doctor --fix");
  box.ok(["doctor", "--fix"], AGENT);
  box.ok(EFFECT);
  expect(box.tally("runs")).toBe(1);
});

test("a person can keep a journal that was put back on purpose, as the refusal says", () => {
  const box = cutProject();
  const command = /"(loopx restore [^"]+)"/.exec(box.fails(1, "damaged_state", EFFECT).message)?.[1] as string;
  expect(box.sh(command, AGENT).status).toBe(3);
  expect(box.sh(command).status).toBe(0);
  expect(box.ok(["effect", "list"]).effects).toEqual([]);
  box.add("Third");
  expect(readdirSync(box.path(COPIES))).toHaveLength(2);
});

test("when a writer that cannot see the copy went on after a cut, a person is told what the journal lacks", () => {
  const box = cutProject();
  box.ok(["todo", "add", "Instead"], { env: { XDG_STATE_HOME: box.path("../elsewhere") } });
  box.fails(1, "damaged_state", EFFECT);
  box.fails(3, "human_only", ["doctor", "--fix"], AGENT);
  expect(check(box.ok(["doctor", "--fix"]), "fix")).toMatchObject({
    status: "warn",
    message: expect.stringContaining("commits that the journal lacks"),
  });
  box.add("Third");
  expect(texts(box).slice(-2)).toEqual(["Instead", "Third"]);
});

test("a repair that cannot use the copy says so, and takes a person", () => {
  const box = project();
  box.write(copyIn(box), project().read(JOURNAL));
  box.write(JOURNAL, `${box.read(JOURNAL).split("\n")[0]}\n`);
  box.fails(3, "human_only", ["doctor", "--fix"], AGENT);
  expect(check(box.ok(["doctor", "--fix"]), "fix")).toMatchObject({
    message: expect.stringContaining("another history"),
  });
});

test.each<[string, (box: Sandbox) => void]>([
  ["a copy that is behind and torn", (box) => box.write(copyIn(box), box.read(copyIn(box)).slice(0, -30))],
  ["a copy that ends in zeros", (box) => box.write(copyIn(box), box.read(copyIn(box)) + "\0".repeat(500))],
  ["the copy of another project", (box) => box.write(copyIn(box), cutProject().read(JOURNAL))],
  ["a journal with other line endings", (box) => box.write(JOURNAL, box.read(JOURNAL).replaceAll("\n", "\r\n"))],
])("%s stops no write", (_, change) => {
  const box = project();
  change(box);
  box.add("Third");
  box.add("Fourth");
  box.ok(["doctor"]);
});

test.each([
  ["is cut", (box: Sandbox) => box.write(JOURNAL, `${box.read(JOURNAL).split("\n")[0]}\n`)],
  ["is removed", (box: Sandbox) => rmSync(box.path(JOURNAL))],
  ["is removed with the snapshot", (box: Sandbox) => box.sh("rm .loopx/journal.jsonl .loopx/state.json")],
])("a restored journal that %s is damage, also without a copy", (_, damage) => {
  const box = project();
  box.ok(["backup", "../saved"]);
  box.ok(["restore", "../saved", "--force"]);
  damage(box);
  box.fails(1, "damaged_state", ["status"]);
  rmSync(box.path(COPIES), { recursive: true });
  box.fails(1, "damaged_state", ["start-goal", "--goal-text", "Again"]);
  box.ok(["restore", "../saved", "--force"]);
});

test("so is a removed journal that was restored into a new folder", () => {
  const box = new Sandbox();
  box.ok(["restore", project().ok(["backup", "../saved"]).file]);
  rmSync(box.path(JOURNAL));
  box.fails(1, "damaged_state", ["status"]);
});

test.each([false, true])("following a move carries the copy (written to since: %s)", (written) => {
  const box = project();
  const there = { cwd: "../moved" };
  renameSync(box.dir, box.path(there.cwd));
  if (written) box.ok(["todo", "add", "Third"], there);
  box.ok(["doctor", "--fix"], there);
  box.sh("git clean -fdxq", there);
  expect(box.ok(["restore"], there).commits).toBe(written ? 6 : 5);
  box.write("README.md", "Another project.\n");
  box.goal();
});

test("a backup replaces only one whose commits it holds too", () => {
  const box = project();
  box.ok(["backup", "../early"]);
  box.ok(["backup", "../saved"]);
  box.add("Third");
  const { file } = box.ok(["backup", "../saved"]);
  const saved = box.read(file);
  expect(project().fails(2, "usage", ["backup", file]).message).toContain("another project");
  box.ok(["restore", "../early", "--force"]);
  expect(box.fails(2, "usage", ["backup", file, "--dry-run"]).message).toContain("from commit 6");
  box.add("Instead");
  box.fails(2, "usage", ["backup", file]);
  expect(box.read(file)).toBe(saved);
  box.ok(["backup", "../early"]);
  box.write(file, saved.slice(0, 40));
  box.fails(2, "usage", ["backup", file]);
});

test("a backup keeps the blobs that a restore from the recovery copy did not bring back", () => {
  const box = project();
  box.ok(["todo", "claim"], AGENT);
  const saved = box.read(box.ok(["backup", "../saved"]).file);
  box.git("clean", "-fdxq");
  box.ok(["restore"]);
  expect(box.ok(["backup", "../new"]).blobs).toBe(0);
  expect(box.ok(["backup", "../saved"]).blobs).toBe(1);
  expect(box.read("../saved")).toBe(saved);
});

test("a dry run is refused on a cut journal, as the write would be", () => {
  const box = cutProject();
  box.fails(1, "damaged_state", ["todo", "add", "More", "--dry-run"]);
  box.fails(1, "damaged_state", ["run", "--dry-run", "--", "true"]);
});

test("writers that race with one recovery copy never take it for damage", async () => {
  const box = new Sandbox();
  box.goal();
  const writers = Array.from({ length: 12 }, (_, index) => box.start(["note", "add", `Note ${index}`]).done);
  expect(await Promise.all(writers)).toMatchObject(writers.map(() => ({ status: 0 })));
  box.git("clean", "-fdxq");
  expect(box.ok(["restore"]).commits).toBe(15);
});

test("doctor warns of a clock behind the journal", () => {
  const box = project();
  expect(check(box.ok(["doctor"]), "clock")).toBeUndefined();
  box.passTime(-2 * HOUR);
  expect(check(box.ok(["doctor"]), "clock")).toMatchObject({ status: "warn" });
});

test("network and synced folders are told from local ones", () => {
  expect(folderRisk("/mnt/team/app/.loopx", 0x6969)).toContain("NFS");
  expect(folderRisk("/home/me/Dropbox/app/.loopx", 0xef53)).toContain("Dropbox");
  expect(folderRisk("/home/me/dropbox-client/.loopx", 0xef53)).toBeUndefined();
});

test("a restore keeps the ignore rules that the state folder has", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["backup", "../backup"]);
  box.write(".loopx/.gitignore", "*\n!notes.md\n");
  box.ok(["restore", "../backup", "--force"]);
  expect(box.read(".loopx/.gitignore")).toBe("*\n!notes.md\n");
});
