// In a large workspace, small changes go round the index. The tree has to be the one that git would have written.
import { mkdirSync, readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { openCheckpoints } from "../../src/system/checkpoints/objects.js";
import { takeCheckpoint } from "../../src/system/checkpoints/take.js";
import { Sandbox } from "../support/sandbox.js";

test("each checkpoint of a large workspace is the tree that git makes of it", () => {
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
