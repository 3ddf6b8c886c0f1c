// Seeded turns that nobody would write down. UNDO_RUNS and UNDO_SEED give more of them, and others.

import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { projectIn } from "../support/library.js";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";
import { at, differing, filesIn, stampsIn } from "./files.js";

const bytesOf = (text: string) => Buffer.from(text).toString("latin1");
const textOf = (name: string) => Buffer.from(name, "latin1").toString();

/** macOS takes only names that are UTF-8. */
const NOT_UTF8 = process.platform === "linux" ? ["caf\xe9", "caf\xe8", "d\xff/a"] : [];
// Some names are the folders of others, so files and folders take each other's place.
const NAMES = ["a", "a/b", "a/b/c", "d", "d/e f", "-n", ':(x)*"\\', "new\nline\t", bytesOf("語/é"), ...NOT_UTF8];
const CONTENTS = [
  "",
  "1\n",
  "2\n",
  "1\n2\n3",
  "crlf\r\nlf\n",
  "\0\x01\xff",
  "\xe9",
  "caf\xe9\n",
  "diff --git a/a b/a\n",
];
const KINDS = ["write", "write", "write", "append", "delete", "rename", "chmod", "link", "commit"] as const;

const change = fc.record({
  kind: fc.constantFrom(...KINDS),
  name: fc.constantFrom(...NAMES),
  content: fc.constantFrom(...CONTENTS),
  /** Picks one of the files that exist at that moment. */
  pick: fc.nat(100),
});
type Change = typeof change extends fc.Arbitrary<infer T> ? T : never;

const changes = fc.array(change, { minLength: 3, maxLength: 8 });
const history = fc.record({
  git: fc.constantFrom(true, true, false),
  start: changes,
  turns: fc.array(fc.record({ changes, personEdits: fc.boolean() }), { minLength: 2, maxLength: 4 }),
});

/** The person adds lines to the start of this file, and every turn to its end. */
const SHARED = "shared.txt";

/** Clears whatever is in the way of a file of that name. */
function makeRoom(root: string, name: string) {
  const parts = name.split("/");
  for (let depth = 1; depth < parts.length; depth++) {
    const folder = at(root, parts.slice(0, depth).join("/"));
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
  rmSync(at(root, name), { recursive: true, force: true });
  return at(root, name);
}

function make(box: Sandbox, git: boolean, { kind, name, content, pick }: Change) {
  const files = filesIn(box.dir);
  const existing = Object.keys(files).filter((each) => NAMES.includes(each));
  const old = existing[pick % existing.length];
  if (kind === "commit") git && box.commit();
  else if (kind === "link") symlinkSync(["a", "../home", "nowhere"][pick % 3] as string, makeRoom(box.dir, name));
  else if (kind === "write" || old === undefined) writeFileSync(makeRoom(box.dir, name), content, "latin1");
  else if (kind === "rename") {
    renameSync(at(box.dir, old), box.path("../moving"));
    renameSync(box.path("../moving"), makeRoom(box.dir, name));
  } else if (kind === "delete" || files[old]?.startsWith("link")) rmSync(at(box.dir, old));
  else if (kind === "chmod") chmodSync(at(box.dir, old), files[old]?.startsWith("program") ? 0o644 : 0o755);
  else writeFileSync(at(box.dir, old), content, { encoding: "latin1", flag: "a" });
}

test("random turns are shown as patches that apply, and are undone byte for byte", {
  ...SLOW,
  timeout: 3_600_000,
}, async () => {
  const property = fc.asyncProperty(history, async ({ git, start, turns }) => {
    const box = new Sandbox({ git });
    box.write("../home/.gitconfig", "[core]\nquotePath = false\n");
    const project = projectIn(box);
    box.write(SHARED, "person\n.\n.\n.\nturn\n");
    for (const each of start) make(box, git, each);
    await project.startGoal({ goalText: "Change things" });
    const first = filesIn(box.dir);
    const made: { id: string; changed: string[] }[] = [];
    for (const [index, turn] of turns.entries()) {
      const { todo } = await project.addTodo({ text: `Turn ${index}` });
      const before = filesIn(box.dir);
      box.sh("rm -rf ../copy; mkdir ../copy; tar -c --exclude .git --exclude .loopx . | tar -x -C ../copy");
      // A patch has no words for an empty folder, and git stumbles over one.
      box.sh("find ../copy -type d -empty -delete");
      await project.claimTodo({ todoId: todo.id });
      for (const each of turn.changes) make(box, git, each);
      box.write(SHARED, `${box.read(SHARED)}turn ${index}\n`);
      await project.completeTodo({ note: "Done" });
      const after = filesIn(box.dir);
      const changed = differing(before, after);
      const { files, patch } = await project.diff({ id: todo.id });
      expect(files.map(({ path }) => path).sort()).toEqual(changed.map(textOf).sort());
      const applied = box.sh("git apply", { cwd: "../copy", input: patch as string });
      expect(filesIn(box.path("../copy")), applied.stderr).toEqual(after);
      made.push({ id: todo.id, changed });
      if (!turn.personEdits) continue;
      box.write(SHARED, `mine\n${box.read(SHARED)}`);
      box.write(`mine-${index}`, "mine");
      first[SHARED] = (first[SHARED] as string).replace("file ", "file mine\n");
      first[`mine-${index}`] = "file mine";
    }
    const last = filesIn(box.dir);
    const repository = git && filesIn(box.path(".git"));
    const undos: string[] = [];
    for (const { id, changed } of made.toReversed()) {
      const stamps = stampsIn(box.dir);
      undos.push((await project.undo({ id })).undo.id);
      expect(differing(stamps, stampsIn(box.dir))).toEqual(changed);
    }
    expect(filesIn(box.dir)).toEqual(first);
    for (const id of undos.toReversed()) await project.undo({ id });
    expect(filesIn(box.dir)).toEqual(last);
    expect(git && filesIn(box.path(".git"))).toEqual(repository);
  });
  const [seed, numRuns] = [Number(process.env.UNDO_SEED ?? 1), Number(process.env.UNDO_RUNS ?? 5)];
  await fc.assert(property, { seed, numRuns, unbiased: true, endOnFailure: true });
});
