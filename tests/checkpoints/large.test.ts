// In a large workspace, small changes go round the index and long lists are packed.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { shareObjects } from "../../src/system/checkpoints/mirror.js";
import { openCheckpoints } from "../../src/system/checkpoints/objects.js";
import { bytesIn, sweep } from "../../src/system/checkpoints/sweep.js";
import { takeCheckpoint } from "../../src/system/checkpoints/take.js";
import { entriesOf } from "../../src/system/checkpoints/trees.js";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

test("each checkpoint of a large workspace is the tree that git makes of it", SLOW, () => {
  const box = new Sandbox();
  for (let n = 0; n < 4500; n++) box.write(`src/part${n % 9}/module${n}.js`, "same\n");
  box.commit();
  mkdirSync(box.path("../state"));
  const env = box.env();
  const take = () => takeCheckpoint(openCheckpoints(box.path("../state"), env), { root: box.dir, env });
  const byGit = () => box.sh('export GIT_INDEX_FILE="$SCRATCH/index"; git add --all && git write-tree').stdout.trim();
  const indexAt = () => {
    const folder = box.path("../state/checkpoints/workspaces");
    return statSync(`${folder}/${readdirSync(folder).find((name) => name.endsWith(".index"))}`).mtimeMs;
  };
  take();
  const steps: [script: string, writesIndex: boolean][] = [
    ["echo one > src/part0/module0.js", false],
    ["true", false],
    ["echo same > src/part0/module0.js", false],
    ["chmod +x src/part1/module1.js; echo top > README.md", false],
    ["mkdir -p 'new/a b/[c]*' src.d; echo new | tee 'new/a b/[c]*/é.txt' src.d/x src/part0.js", false],
    ["rm -r new", false],
    ["ln -s README.md link", true],
    ["rm src/part2/module2.js; mkdir src/part2/module2.js; echo in > src/part2/module2.js/in", true],
    ["rm -r src/part3; echo file > src/part3", true],
    ["echo two > src/part4/module4.js", false],
    ["mkdir é; echo x > é/x", true],
    [`echo x > "$(printf 'two\\nlines')"`, true],
    ["for n in $(seq 40); do echo $n > src/many$n; done", true],
    ["echo three > src/part4/module4.js; git add --all", true],
  ];
  for (const [script, writesIndex] of steps) {
    const before = indexAt();
    expect(box.sh(script).status, script).toBe(0);
    expect([take(), indexAt() !== before], script).toEqual([byGit(), writesIndex]);
  }
});

test.each([2000, 5000])(
  "beside %i untracked files an edit takes little room, and every version can be read",
  SLOW,
  (files) => {
    const box = new Sandbox();
    const nameOf = (n: number) => createHash("sha1").update(String(n)).digest("hex");
    for (let n = 0; n < files; n++) box.write(nameOf(n), "same\n");
    const [state, mirror, env] = [box.path("../state"), box.path("../mirror"), box.env()];
    mkdirSync(state);
    const checkpoints = openCheckpoints(state, env);
    const objects = `${checkpoints.folder}/objects`;
    const take = (text: string) => {
      box.write("README.md", text);
      const tree = takeCheckpoint(checkpoints, { root: box.dir, env });
      shareObjects(objects, mirror);
      return tree;
    };
    const trees = [take("first"), take("second")];
    const before = bytesIn([state, mirror]);
    for (let n = 0; n < 6; n++) trees.push(take(`edit ${n}`));
    expect((bytesIn([state, mirror]) - before) / 6).toBeLessThan(25_000);

    sweep(checkpoints, trees, Date.now() + 1000, mirror);
    rmSync(objects, { recursive: true });
    shareObjects(mirror, objects);
    const versions = trees.map((tree) => entriesOf(checkpoints, tree));
    expect(versions.map(({ size }) => size)).toEqual(trees.map(() => files + 1));
    expect(new Set(versions.map((entries) => entries.get("README.md")?.id)).size).toBe(8);
  },
);
