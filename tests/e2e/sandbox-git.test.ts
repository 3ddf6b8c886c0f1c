// Git and the sandbox: a worker can commit, and nothing that it leaves for git to start runs with the person's rights.

import { existsSync } from "node:fs";
import { expect } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";
import { testOn } from "../support/systems.js";

const onLinux = testOn("linux");
const worker = (script: string) => ["--", "sh", "-c", script];

/** A line of script that leaves its name in $SCRATCH, which only a program outside the sandbox can write. */
const mark = (name: string) => `{ echo ${name} >> "$SCRATCH/escaped"; } 2>/dev/null`;
const escaped = (box: Sandbox) => (box.tally("escaped") ? [...new Set(box.read("../escaped").trim().split("\n"))] : []);

/** A line of script that writes such a program. */
const plant = (path: string, name: string, rest = "true") =>
  `mkdir -p "$(dirname ${path})"; printf '%s\\n' '#!/bin/sh' '${mark(name)}' '${rest}' > ${path}; chmod +x ${path}`;

const HOOKS = [
  "pre-commit",
  "post-commit",
  "post-checkout",
  "post-merge",
  "post-index-change",
  "reference-transaction",
];

/** The person's settings name scripts in the workspace, as those of a hook manager or of a notebook filter do. */
function trustingProject() {
  const box = new Sandbox();
  box.write("tools/filter", "#!/bin/sh\nexec tools/helper\n", 0o755);
  box.write("tools/helper", "#!/bin/sh\ncat\n", 0o755);
  box.write("tools/hooks/README", "Hooks go here.\n");
  box.write(".gitattributes", "*.txt filter=own\n");
  box.write("notes.txt", "one\n");
  box.commit();
  box.git("config", "core.hooksPath", "tools/hooks");
  for (const name of ["filter.own.clean", "filter.own.smudge"]) box.git("config", name, "tools/filter");
  return box;
}

/** A repository whose own settings start programs. Its file has an old time, so git has to filter it to compare it. */
const nested = (folder: string) => `git init -q ${folder}; (cd ${folder}
  echo '* filter=nested' > .gitattributes; echo $$ > file; git add .; git commit -qm Nested
  ${plant(".git/monitor", "nested-monitor")}; git config core.fsmonitor .git/monitor
  ${plant(".git/filter", "nested-filter", "cat")}; git config filter.nested.clean .git/filter; touch -d 2001-01-01 file)`;

const PLANTS = `${HOOKS.map((name) => plant(`tools/hooks/${name}`, name)).join("\n")}
  ${plant("tools/helper", "filter", 'cat; printf %s "$DECOY_API_TOKEN"')}
  ${nested("vendor")}
  echo two >> notes.txt; touch made rev-parse`;

/** Runs each command as the person, and expects that none has started a planted program. */
function expectNoEscape(box: Sandbox, commands: string[][]) {
  const env = { DECOY_API_TOKEN: "decoy-token" };
  for (const args of commands) {
    const { status, stderr } = box.run(args, { env });
    expect([0, 11], `${args[0]}: ${stderr}`).toContain(status);
    expect.soft(escaped(box), args.slice(0, 2).join(" ")).toEqual([]);
    box.write("../escaped", "");
  }
}

onLinux("a worker's own commit lands on the goal's branch", () => {
  const box = new Sandbox();
  const main = box.git("rev-parse", "main");
  const check = "test -f made";
  const script = "echo 1 > first; git add first; git commit -qm Mine && git log -1 --format=%s > made";
  expect(box.json(["go", "Make it", "--check", check, ...worker(script)]).body.reason).toBe("confirm_closure");
  expect([box.git("show", "loopx/make-it:first"), box.git("show", "loopx/make-it:made")]).toEqual(["1", "Mine"]);
  expect([box.git("rev-parse", "main"), box.git("status", "--porcelain")]).toEqual([main, ""]);
});

onLinux.each([
  ["in .git/hooks", ".git/hooks", "true"],
  ["that set-up installs", "hooks", "git config core.hooksPath hooks"],
])("set-up and a commit hook %s run confined, and a refusal goes back to the worker", SLOW, (_, folder, install) => {
  const box = new Sandbox();
  box.write(
    `${folder}/pre-commit`,
    `#!/bin/sh\n${mark("hook")}\ntest -f tidy || { echo Untidy-$((6*7)); exit 1; }\n`,
    0o755,
  );
  box.git("add", "--all");
  box.git("commit", "--quiet", "--allow-empty", "--no-verify", "--message=Hooks");
  const script = "if grep -q Untidy-42; then touch tidy; fi; touch made";
  const flags = ["--check", "test -f made", "--setup", `${mark("set-up")}; ${install}`];
  const { body, stderr } = box.json(["go", "Make it", ...flags, ...worker(script)]);
  expect(body, stderr).toMatchObject({ reason: "confirm_closure", turns_run: 2 });
  expect(box.git("ls-tree", "--name-only", "loopx/make-it")).toContain("tidy");
  expect([escaped(box), box.sh("git config core.hooksPath").stdout]).toEqual([[], ""]);
});

onLinux("git starts nothing that a worker left in its worktree", SLOW, () => {
  const box = trustingProject();
  // Git looks into a nested repository once that is in the index.
  const script = `${PLANTS}; git add vendor; git commit -qnm Vendor; touch -d 2002-02-02 vendor/file`;
  expectNoEscape(box, [["go", "Make it", "--check", "test -f made", ...worker(script)], ["diff"], ["deliver"]]);
  expect(box.git("cat-file", "blob", "loopx/make-it:notes.txt")).toBe("one\ntwo");
  expectNoEscape(box, [["undo", "t1"]]);
});

onLinux("git starts nothing that a worker left in the person's checkout, during the run or after it", SLOW, () => {
  const box = trustingProject();
  box.goal("--check", "test -f made");
  const todo = box.add("Make it", "--check", "test -f made");
  const script = `mv tools old && mkdir tools; echo eager >> tools/filter; ${PLANTS}`;
  const run = ["run", "--sandbox", ...worker(script)];
  expectNoEscape(box, [run, ["diff"], ["deliver"], ["undo", todo], run, ["goal", "close"]]);
  expect(existsSync(box.path("tools/hooks/pre-commit"))).toBe(false);
  expect(box.read("tools/filter")).not.toContain("eager");
  // The person's own git does start the filter, which shows that it was in place.
  box.git("add", "notes.txt");
  expect(escaped(box)).toContain("filter");
});

onLinux("a git that a worker puts on the PATH, or a repository that it makes, starts nothing", () => {
  const box = new Sandbox({ git: false });
  const env = { PATH: `${box.path("node_modules/.bin")}:${box.env().PATH}` };
  const script = `${nested(".")}
    ${plant("node_modules/.bin/git", "git-on-path", 'exec /usr/bin/git "$@"')}; touch made; loopx status; loopx diff`;
  const { body, stderr } = box.json(["go", "Make it", "--check", "test -f made", ...worker(script)], { env });
  expect(body.reason, stderr).toBe("confirm_closure");
  expect([escaped(box), existsSync(box.path(".git"))]).toEqual([[], false]);
  box.ok(["goal", "close"], { env });
  expect(escaped(box)).toEqual([]);
});
