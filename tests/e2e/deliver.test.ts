import { describe, expect, test } from "vitest";
import { BRANCH, BranchBox, LINES, reword } from "../support/branch.js";
import { GitHub } from "../support/github.js";
import { projectIn } from "../support/library.js";
import { SLOW } from "../support/slow.js";

const delivered = (box: BranchBox) => box.ok(["deliver"]).commits.map(({ todo_id }) => todo_id);

describe("deliver", () => {
  test("makes the same commits every time, of done work alone, and leaves the checkout as it is", async () => {
    const box = BranchBox.withGoal();
    box.must(`echo mine > draft; ${reword(15, "MINE")}; git add draft`);
    box.add("Do a", "--id", "a", "--check", "test -f a");
    box.turn("a", `${reword(1, "A")}; echo a > a; chmod +x a; ln -s a 'é link'`);
    box.turn("idle", "true");
    box.turn("gone", "echo x > gone", "update");
    box.ok(["todo", "cancel", "gone"]);
    box.turn("b", `${reword(28, "B")}; git add text; git commit -qm Worker text`);
    const look = () => box.sh("git rev-parse HEAD; git ls-files -s; git status -s; git count-objects").stdout;
    const before = look();
    const planned = box.ok(["deliver", "--dry-run"]);
    expect([look(), box.git("branch", "--list", BRANCH)]).toEqual([before, ""]);

    const { branch, commits, pull_request } = box.ok(["deliver"]);
    expect([branch, pull_request, commits.map(({ todo_id }) => todo_id)]).toEqual([BRANCH, null, ["a", "b"]]);
    expect(planned.commits).toEqual(commits);
    expect(look().split("\n").slice(0, -2)).toEqual(before.split("\n").slice(0, -2));
    expect(box.git("log", "-1", "--format=%B", commits[0].sha)).toBe(
      "a: Do a\n\nDid a\n\nCheck: test -f a\nVerified: yes\n\nLoopx-Goal: g\nLoopx-Todo: a\nLoopx-Turns: turn-1",
    );
    expect(box.git("ls-tree", "--format=%(objectmode)", BRANCH).split("\n")).toEqual([
      "100644",
      "100755",
      "100644",
      "120000",
    ]);
    expect(box.git("show", `${BRANCH}:text`)).toBe(LINES.replace("line 1\n", "A\n").replace("line 28", "B").trim());
    expect(box.ok(["deliver"]).commits).toEqual(commits);
    box.git("branch", "-D", BRANCH);
    expect((await projectIn(box).deliver()).commits).toEqual(commits);
  });

  test("a todo that is finished again keeps one commit, unless another ref has it; other people's stay", SLOW, () => {
    const box = BranchBox.withGoal();
    box.turn("a", "echo 1 > a");
    box.ok(["deliver"]);
    box.commitOnBranch("echo mine > mine");
    box.ok(["todo", "reopen", "a"]);
    box.turn("a", "echo 2 > a");
    expect([delivered(box), box.subjects()]).toEqual([["a"], ["Mine", "a: Do a"]]);
    expect(box.git("log", "-1", "--format=%an", `${BRANCH}~`)).toBe("Ann");
    box.git("tag", "seen", BRANCH);
    box.ok(["todo", "reopen", "a"]);
    box.turn("a", "echo 3 > a");
    expect([delivered(box), box.git("rev-parse", `${BRANCH}~`)]).toEqual([["a", "a"], box.git("rev-parse", "seen")]);
    box.ok(["todo", "reopen", "a"]);
    box.ok(["todo", "cancel", "a"]);
    expect([delivered(box), box.files()]).toEqual([[], ["README.md", "mine", "text"]]);
  });

  test("todos whose turns alternate and build on each other end as the files did", SLOW, () => {
    const box = BranchBox.withGoal();
    box.turn("a", "echo 1 > f", "update");
    box.turn("b", "echo 2 > f; echo x > x");
    box.turn("a", "echo 3 > f; rm x");
    expect(delivered(box)).toEqual(["a", "b", "a"]);
    expect([box.files(), box.git("show", `${BRANCH}:f`)]).toEqual([["README.md", "f", "text"], "3"]);
    const tip = box.tip();
    expect([delivered(box), box.tip()]).toEqual([["a", "b", "a"], tip]);
  });

  test("work on a person's draft is refused until the draft is committed", SLOW, () => {
    const box = BranchBox.withGoal();
    box.turn("a", "echo a > a");
    box.ok(["deliver"]);
    const tip = box.tip();
    box.write("draft", "mine\n");
    box.turn("b", "echo more >> draft; echo b > b", "update");
    box.turn("b", "echo again >> draft");
    expect(box.fails(3, "deliver_conflict", ["deliver"]).message).toContain("draft");
    expect(box.tip()).toBe(tip);
    box.must("git add draft; git commit -qm Draft");
    expect([delivered(box), box.subjects()]).toEqual([
      ["a", "b"],
      ["a: Do a", "b: Do b"],
    ]);
    expect(box.git("show", `${BRANCH}:draft`)).toBe("mine\nmore\nagain");
  });

  test("a commit between turns that later work needs is merged into a branch that others have", SLOW, () => {
    const box = BranchBox.withGoal();
    box.turn("a", "echo a > a");
    box.ok(["deliver"]);
    box.must(`git tag seen ${BRANCH}; echo 1 > pulled; git add pulled; git commit -qm Pulled`);
    box.turn("b", "echo 2 > pulled");
    expect(delivered(box)).toEqual(["a", "b"]);
    expect(box.git("rev-parse", `${BRANCH}~^1`, `${BRANCH}~^2`)).toBe(box.git("rev-parse", "seen", "main"));
  });

  test("commits have the repository's line endings, filters and kind of id, and need no identity", () => {
    const box = BranchBox.withGoal(`rm -rf .git; git init -qb main --object-format=sha256
      printf 'one\\r\\n' > old; git add old; git config core.autocrlf true; git config core.safecrlf false
      echo 'tr a-z A-Z' > upper; git config filter.up.clean 'sh ./upper'
      echo '*.up filter=up' > .gitattributes; echo a > f.up`);
    box.turn("a", "printf 'two\\r\\n' >> old; printf 'new\\r\\n' > new; echo b >> f.up");
    const env = Object.fromEntries(
      ["AUTHOR", "COMMITTER"]
        .flatMap((who) => [`GIT_${who}_NAME`, `GIT_${who}_EMAIL`])
        .map((name) => [name, undefined]),
    );
    box.ok(["deliver"], { env });
    box.git("add", "--all");
    expect(box.git("rev-parse", `${BRANCH}^{tree}`)).toBe(box.git("write-tree"));
    expect([box.git("show", `${BRANCH}:f.up`), box.git("log", "-1", "--format=%an", BRANCH)]).toEqual([
      "A\nB",
      "loopx",
    ]);
  });

  test("private, nested and very large files stay out, and are named", () => {
    const box = BranchBox.withGoal(
      'git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add "$SCRATCH/lib" lib',
      ...["--private", "secret"],
    );
    box.turn(
      "a",
      "echo a > a; echo s > secret; echo x >> lib/README.md; git init -q inner; echo i > inner/i; truncate -s 33M big",
    );
    const { stderr } = box.run(["deliver"]);
    expect(box.git("diff", "--name-only", "main", BRANCH)).toBe("a");
    expect(stderr).toMatch(/private: secret.*nested.*inner\/i.*lib\/README.md.*larger.*big/s);
  });

  test("it needs a repository but no commit, and never moves a branch that is checked out", () => {
    const box = new BranchBox({ git: false });
    box.goal("--goal-id", "g");
    box.turn("a", "echo a > a");
    expect(box.fails(2, "usage", ["deliver"]).message).toContain("git repository");
    box.git("init", "-qb", "main");
    expect([delivered(box), box.files()]).toEqual([["a"], ["a"]]);
    box.git("worktree", "add", "-q", "../other", BRANCH);
    expect(delivered(box)).toEqual(["a"]);
    box.turn("b", "echo b > b");
    expect(box.fails(2, "usage", ["deliver"]).message).toContain("checked out");
    expect(box.files()).toEqual(["a"]);
  });

  test("a team's commits are reported, with the same kind of message", () => {
    const box = BranchBox.withGoal();
    box.add("Do a", "--id", "a");
    box.run(box.team({ a: "echo a > a; loopx todo complete --note 'Wrote a'" }));
    const tip = box.tip();
    expect(box.ok(["deliver"]).commits).toEqual([{ sha: tip, todo_id: "a" }]);
    expect(box.git("log", "-1", "--format=%B", tip)).toMatch(
      /^a: Do a\n\nWrote a\n\nCheck: none\nVerified: no\n\nLoopx-Goal: g/,
    );
  });

  test(
    "--pr pushes each head once, keeps one draft up to date, and pushes a rewritten branch with a lease",
    SLOW,
    async () => {
      const box = BranchBox.withGoal();
      const github = await GitHub.start(box);
      box.git("remote", "set-url", "origin", "git@github.com:acme/widgets.git");
      box.git("config", `url.${github.bare}.insteadOf`, "git@github.com:acme/widgets.git");
      // As in a clone of one branch, a push leaves no ref here, so an undo may drop a pushed commit.
      box.git("remote", "set-branches", "origin", "main");
      const pr = async () => JSON.parse((await box.ask(["--json", "deliver", "--pr"], { env: github.env })).stdout);
      const pushes = () =>
        box
          .ok(["effect", "list"])
          .effects.map(({ command }) => command)
          .filter((line) => line.startsWith("git push"));
      box.turn("a", "echo a > a");
      box.turn("b", "echo b > b");
      box.fails(3, "human_only", ["deliver", "--pr"], { agent: "bot" });
      expect([(await pr()).error.code, github.headOf(BRANCH)]).toEqual(["not_granted", ""]);
      box.ok(["extension", "grant", "github"]);

      github.loseNextAnswer = "drop";
      expect((await pr()).pull_request).toEqual({ number: 1, url: `${github.url}/acme/widgets/pull/1` });
      expect(github.pulls).toMatchObject([{ draft: true, base: "main", title: "Ship the export", head: box.tip() }]);
      expect(github.pull(1).body).toContain("Did b");
      expect((await pr()).pull_request.number).toBe(1);
      expect(pushes()).toHaveLength(1);
      expect(box.ok(["review-packet"]).markdown).toMatch(/uncommitted changes.*\(by .*## Effects.*\| Agent/s);
      expect(github.pull(1).body).not.toMatch(/uncommitted changes|\(by |## Effects|\| Agent/);

      const first = box.tip();
      box.ok(["undo", "b", "--cancel"]);
      box.ok(["goal", "close"]);
      expect((await pr()).commits).toHaveLength(1);
      expect([github.pulls.length, github.headOf(BRANCH)]).toEqual([1, box.tip()]);
      expect(pushes()[1]).toContain(`--force-with-lease=refs/heads/${BRANCH}:${first}`);
      expect(github.pull(1).body).not.toContain("Did b");
      expect(github.pull(1).body).toContain("## Files changed (1)\n\n- `a` in `a`");

      github.git("update-ref", `refs/heads/${BRANCH}`, first);
      box.ok(["undo", "a"]);
      box.commitOnBranch("echo mine > mine");
      expect([(await pr()).error.code, github.headOf(BRANCH)]).toEqual(["effect_failed", first]);
    },
  );

  test("--pr pushes no private file that a team has committed", () => {
    const box = BranchBox.withGoal("", "--private", "secret");
    box.git("init", "-q", "--bare", "../origin.git");
    box.git("remote", "add", "origin", "git@github.com:acme/widgets.git");
    box.git("config", `url.${box.path("../origin.git")}.insteadOf`, "git@github.com:acme/widgets.git");
    box.ok(["extension", "grant", "github"]);
    box.add("Do a", "--id", "a");
    box.run(box.team({ a: "echo s > secret; loopx todo complete" }));
    expect(box.fails(3, "unsafe_to_publish", ["deliver", "--pr", "--dry-run"]).message).toContain("secret");
  });
});
