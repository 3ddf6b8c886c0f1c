// Small projects with one fault: `add` subtracts, so one of their tests fails.
import { fileURLToPath } from "node:url";

export type Tool = "node" | "vitest" | "make" | "python" | "pytest" | "go" | "cargo";

export interface Project {
  runner: string;
  needs: Tool[];
  files: Record<string, string>;
  /** Shell text that installs what git ignores. */
  setup?: string;
  check: string;
  /** Shell text that mends the fault. */
  fix: string;
}

const MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url));

const json = (value: object): string => `${JSON.stringify({ type: "module", ...value }, null, 2)}\n`;
const fixIn = (file: string): string => `sed -i.bak 's/a - b/a + b/' ${file} && rm ${file}.bak`;

const ADD_JS = "export const add = (a, b) => a - b;\n";
export const NODE_HEAD = 'import assert from "node:assert/strict";\nimport test from "node:test";\n';
const nodeTests = (from: string): string => `${NODE_HEAD}import { add } from "${from}";
test("adds", () => assert.equal(add(2, 3), 5));
test("keeps", () => assert.equal(add(4, 0), 4));
`;

export const NODE: Project = {
  runner: "node:test",
  needs: ["node"],
  files: {
    ".gitignore": "node_modules\n",
    "package.json": json({ name: "sums", scripts: { test: "node --test" } }),
    "src/add.js": ADD_JS,
    "test/add.test.js": nodeTests("../src/add.js"),
  },
  check: "node --test",
  fix: fixIn("src/add.js"),
};

export const BEHIND_NPM: Project = { ...NODE, runner: "npm, node:test", check: "npm test" };

const withFiles = (project: Project, files: Project["files"], rest: Partial<Project> = {}): Project => ({
  ...project,
  files: { ...project.files, ...files },
  ...rest,
});

/** The tests take their cases from a data file, and compare through a helper. */
export const WITH_HELPERS = withFiles(
  NODE,
  {
    "test/cases.json": "[[2, 3, 5], [4, 0, 4]]\n",
    "test/same.js": 'import assert from "node:assert/strict";\nexport const same = (a, b) => assert.equal(a, b);\n',
    "test/add.test.js": `${NODE_HEAD}import { readFileSync } from "node:fs";
import { add } from "../src/add.js";
import { same } from "./same.js";
for (const [a, b, sum] of JSON.parse(readFileSync("test/cases.json"))) test(\`adds \${a}\`, () => same(add(a, b), sum));
`,
  },
  { check: "node --test test/*.test.js" },
);

export const UNTESTED: Project = {
  ...BEHIND_NPM,
  files: {
    "package.json": json({ name: "sums", scripts: { test: 'echo "Error: no test specified" && exit 1' } }),
    "src/add.js": ADD_JS,
  },
};

export const BEHIND_MAKE = withFiles(
  NODE,
  { Makefile: ".PHONY: test\ntest:\n\tnode --test\n" },
  { runner: "make, node:test", needs: ["node", "make"], check: "make test" },
);

export const BEHIND_SCRIPT = withFiles(
  NODE,
  { "ci/all.sh": 'set -e\nsh "$(dirname "$0")/unit.sh"\n', "ci/unit.sh": "node --test\n" },
  { runner: "sh, node:test", check: "sh ci/all.sh" },
);

/** Its tests read a file that lies beside the project. */
export const WITH_NEIGHBOUR = withFiles(
  NODE,
  { "../shared/five.js": "module.exports = 5;\n" },
  { setup: `echo 'test("five", async () => assert.ok(await import("../../shared/five.js")));' >> test/add.test.js` },
);

export const MONOREPO: Project = {
  runner: "workspaces, node:test",
  needs: ["node"],
  files: {
    ".gitignore": "node_modules\n",
    "package.json": json({ workspaces: ["packages/*"], scripts: { test: "npm test --workspaces" } }),
    "packages/sums/package.json": json({ name: "sums", exports: "./add.js", scripts: { test: "node --test" } }),
    "packages/sums/add.js": ADD_JS,
    "packages/sums/load.test.js": `${NODE_HEAD}test("has a manifest", () => assert.ok(process.env.npm_package_name));\n`,
    "packages/till/package.json": json({ name: "till", scripts: { test: "node --test" } }),
    "packages/till/add.test.js": nodeTests("sums"),
  },
  setup: "mkdir node_modules && ln -s ../packages/sums ../packages/till node_modules",
  check: "npm test",
  fix: fixIn("packages/sums/add.js"),
};

export const VITEST: Project = {
  runner: "vitest",
  needs: ["node", "vitest"],
  files: {
    ".gitignore": "node_modules\n",
    "package.json": json({ name: "sums", scripts: { test: "vitest run" } }),
    "src/add.js": ADD_JS,
    "src/add.test.js": `import { expect, test } from "vitest";
import { add } from "./add.js";
test("adds", () => expect(add(2, 3)).toMatchSnapshot());
test("keeps", () => expect(add(4, 0)).toBe(4));
`,
    "src/__snapshots__/add.test.js.snap":
      "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`adds 1`] = `5`;\n",
  },
  setup: `mkdir -p node_modules/.bin && ln -s "${MODULES}/vitest" node_modules && ln -s ../vitest/vitest.mjs node_modules/.bin/vitest`,
  check: "node_modules/.bin/vitest run",
  fix: NODE.fix,
};

const ADD_PY = "def add(a, b):\n    return a - b\n";
const PYTEST_TESTS = `from sums import add

def test_adds():
    assert add(2, 3) == 5

def test_keeps():
    assert add(4, 0) == 4
`;
const PYPROJECT = '[project]\nname = "sums"\nversion = "1"\ndependencies = []\n';
const PYTHON_IGNORES = "__pycache__\n.pytest_cache\n.venv\n";

export const PYTEST: Project = {
  runner: "pytest",
  needs: ["pytest"],
  files: {
    ".gitignore": PYTHON_IGNORES,
    "pyproject.toml": PYPROJECT,
    "sums.py": ADD_PY,
    "tests/test_add.py": PYTEST_TESTS,
  },
  check: "python3 -m pytest -q",
  fix: fixIn("sums.py"),
};

/** A src layout in `folder`, installed as pip's editable installs are: by a file that holds its absolute path. */
function editable(folder: string): Project {
  return {
    runner: "pytest, editable",
    needs: ["pytest"],
    files: {
      ".gitignore": PYTHON_IGNORES,
      [`${folder}/pyproject.toml`]: PYPROJECT,
      [`${folder}/src/sums/__init__.py`]: ADD_PY,
      [`${folder}/tests/test_add.py`]: PYTEST_TESTS,
    },
    setup: `python3 -m venv --without-pip --system-site-packages .venv
      echo "$PWD/${folder}/src" > "$(echo .venv/lib/*/site-packages)/__editable__.sums-1.pth"`,
    check: ".venv/bin/python -m pytest -q",
    fix: fixIn(`${folder}/src/sums/__init__.py`),
  };
}

export const [EDITABLE, EDITABLE_PACKAGE] = [editable("."), editable("libs/sums")];

export const UNITTEST: Project = {
  runner: "unittest",
  needs: ["python"],
  files: {
    ".gitignore": PYTHON_IGNORES,
    "sums.py": ADD_PY,
    "test_sums.py": `import unittest
from sums import add

class Sums(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(add(2, 3), 5)

    def test_keeps(self):
        self.assertEqual(add(4, 0), 4)
`,
  },
  check: "python3 -m unittest",
  fix: PYTEST.fix,
};

export const GO: Project = {
  runner: "go test",
  needs: ["go"],
  files: {
    "go.mod": "module sums\n\ngo 1.18\n",
    "add.go": "package sums\n\nfunc Add(a, b int) int { return a - b }\n",
    "add_test.go": `package sums

import "testing"

func TestAdds(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Fail()
	}
}

func TestKeeps(t *testing.T) {
	if Add(4, 0) != 4 {
		t.Fail()
	}
}
`,
  },
  check: "go test ./...",
  fix: fixIn("add.go"),
};

export const GO_VERBOSE: Project = { ...GO, runner: "go test -v", check: "go test -v ./..." };

export const RUST: Project = {
  runner: "cargo test",
  needs: ["cargo"],
  files: {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": "mod sums;\npub use sums::add;\n",
    "src/sums.rs": `pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"{
}"#;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }

    #[test]
    fn keeps() {
        assert_eq!(add(4, 0), 4, "{SAMPLE}");
    }
}
`,
  },
  check: "cargo test --offline",
  fix: fixIn("src/sums.rs"),
};

export const RUST_BARE = withFiles(RUST, {
  "src/sums.rs":
    "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[test]\nfn adds() {\n    assert_eq!(add(2, 3), 5);\n}\n",
});

export const RUST_DOCTEST = withFiles(RUST, {
  "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
  "src/sums.rs":
    "/// ```\n/// assert_eq!(sums::add(2, 3), 5);\n/// ```\npub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n",
});
