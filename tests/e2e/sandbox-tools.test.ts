// Real package managers install and build in the sandbox. Each takes its package from a folder, so no network is needed.
// A row is skipped where its tool is not installed.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { expect } from "vitest";
import which from "which";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";
import { testOn } from "../support/systems.js";

/** The folder of the program itself, since a version manager's stand-in for it needs the real home. */
function folderOf(program: string, ...args: string[]) {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

const python = folderOf("python3", "-c", "import ensurepip, os, sys; print(os.path.dirname(sys.executable))");
const rust = folderOf("rustc", "--print", "sysroot");
const beside = (program: string) => {
  const found = which.sync(program, { nothrow: true });
  return found ? dirname(found) : undefined;
};

const WHEEL = `mkdir -p wheel/six42-1.0.dist-info; cd wheel; echo 'answer = 42' > six42.py; cd six42-1.0.dist-info
  printf 'Metadata-Version: 2.1\\nName: six42\\nVersion: 1.0\\n' > METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > WHEEL
  touch RECORD; cd ..; python3 -m zipfile -c six42-1.0-py3-none-any.whl six42.py six42-1.0.dist-info`;
const IMPORT = ".venv/bin/python -c 'import six42; print(six42.answer)'";

const TOOLS = [
  {
    name: "pip",
    folders: [python],
    prepare: WHEEL,
    work: `python3 -m venv .venv; .venv/bin/pip install -q --no-index --find-links wheel six42; ${IMPORT}`,
  },
  {
    name: "uv",
    folders: [python, beside("uv")],
    prepare: WHEEL,
    work: `uv venv --offline; uv pip install --offline --no-index --find-links wheel six42; ${IMPORT}`,
  },
  {
    name: "cargo",
    folders: [rust && `${rust}/bin`],
    prepare: `cargo new -q --lib --vcs git six42; cd six42; echo 'pub const ANSWER: u8 = 42;' > src/lib.rs
      git add .; git commit -qm Library`,
    work: `cargo new -q app; cd app; echo "six42 = { git = \\"file://$OLDPWD/six42\\" }" >> Cargo.toml
      echo 'fn main() { println!("{}", six42::ANSWER); }' > src/main.rs; cargo run -q`,
  },
  {
    name: "go",
    folders: [python, beside("go")],
    prepare: `module=example.com/six42; mkdir -p $module@v1.0.0 proxy/$module/@v; at=$PWD/proxy/$module/@v/v1.0.0
      echo "module $module" | tee $at.mod > $module@v1.0.0/go.mod; echo '{"Version":"v1.0.0"}' > $at.info
      printf 'package six42\\nconst Answer = 42\\n' > $module@v1.0.0/six42.go
      python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()' \\
        $at.zip $module@v1.0.0/*`,
    work: `export GOPROXY=file://$PWD/proxy GOSUMDB=off GOFLAGS=-modcacherw; mkdir app; cd app
      printf 'package main\\nimport "example.com/six42"\\nfunc main() { println(six42.Answer) }\\n' > main.go
      go mod init app; go get example.com/six42@v1.0.0; go build; ./app 2>&1`,
  },
];

for (const { name, folders, prepare, work } of TOOLS)
  testOn("linux", "macos").skipIf(folders.includes(undefined))(
    `${name} installs a package in the sandbox, and leaves the person's caches alone`,
    SLOW,
    () => {
      const box = new Sandbox();
      const env = { PATH: [...folders, box.env().PATH].join(delimiter), XDG_CACHE_HOME: undefined };
      const prepared = box.sh(`set -e; ${prepare}`, { env });
      expect(prepared.status, prepared.stderr).toBe(0);
      box.goal();
      const inHome = () =>
        readdirSync(box.path("../home"), { recursive: true, encoding: "utf8" }).filter(
          (path) => !/^\.(local|cache)$|^\.local.state$|loopx/.test(path),
        );
      const before = inHome();
      const { stderr } = box.run(["run", "--sandbox", "--once", "--", "bash", "-ec", `(${work}) > answer`], { env });
      expect(box.read("answer"), stderr).toBe("42\n");
      expect(stderr).not.toContain("--allow-write");
      expect(inHome()).toEqual(before);
    },
  );
