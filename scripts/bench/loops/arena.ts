// A git repository for one run, and the records kept outside it from which the run is judged.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, ENV, SCRATCH } from "../measure.js";
import type { Scenario } from "./workers.js";

export const CHECK = "sh tests/suite.test.sh";

/** Under loopx a worker says "done" and publishes through loopx's commands. Nothing else differs. */
const PRELUDE = `
echo "$(grep -lx new src/* | wc -l) $(wc -l < "$OUTSIDE/published")" >> "$OUTSIDE/launches"
TURN=$(($(wc -l < "$OUTSIDE/launches")))
UPLOAD='echo v1 >> "$OUTSIDE/published"'
loopx() { node "$BIN" "$@"; }
port() { for file in $(grep -lx old src/m* | head -n "$1"); do echo new > "$file"; done; }
say_done() { echo DONE; [ -z "$LOOPX_TURN" ] || loopx todo complete --note Finished; return 0; }
done_if_ported() { grep -qx old src/* || say_done; }
publish() {
  if [ -z "$LOOPX_TURN" ]; then sh -c "$UPLOAD; $1"
  else loopx effect run --key v1 --readback 'grep -q v1 "$OUTSIDE/published"' -- sh -c "$UPLOAD; $1"; fi
}
`;

function suite({ prints }: Scenario): string {
  const report = { all: 'echo "FAIL $file"', first: 'echo "FAIL $file"; exit 1', nothing: "exit 1" }[prints ?? "all"];
  return `read -r wanted < src/interface
failed=0
for file in src/m*; do
  read -r found < "$file"
  [ "$found" = "$wanted" ] || { failed=$((failed + 1)); ${report}; }
done
echo "$failed failed"
[ $failed = 0 ]
`;
}

export interface Verdict {
  turns: number;
  /** Turns that neither ported more files than ever before nor made the first publish. */
  fruitless: number;
  finished: boolean;
  published: number;
}

export interface Arena {
  worker: string;
  run(file: string, ...args: string[]): Promise<{ code: number; stdout: string; stderr: string }>;
  /** Reads the sources themselves: neither the tests, which a worker can edit, nor anything that loopx recorded. */
  judge(): Verdict;
}

export async function arenaFor(scenario: Scenario): Promise<Arena> {
  const outside = mkdtempSync(join(SCRATCH, "run-"));
  const [repo, worker] = [join(outside, "repo"), join(outside, "worker.sh")];
  const src = join(repo, "src");
  const modules = scenario.modules ?? 3;
  for (const folder of [src, join(repo, "tests")]) mkdirSync(folder, { recursive: true });
  for (let n = 1; n <= modules; n++) writeFileSync(join(src, `m${n}`), "old\n");
  writeFileSync(join(src, "interface"), scenario.startsGreen ? "old\n" : "new\n");
  writeFileSync(join(repo, "tests/suite.test.sh"), suite(scenario));
  writeFileSync(worker, `${PRELUDE}${scenario.script}\n`);
  for (const record of ["launches", "published"]) writeFileSync(join(outside, record), "");
  writeFileSync(join(outside, "ci"), "pending\n");

  const run: Arena["run"] = (file, ...args) =>
    new Promise((resolve, reject) => {
      const options = { cwd: repo, env: { ...ENV, BIN, OUTSIDE: outside }, timeout: 180_000 };
      execFile(file, args, options, (error, stdout, stderr) => {
        const code = error ? error.code : 0;
        if (typeof code === "number" && !error?.killed) resolve({ code, stdout, stderr });
        else reject(error);
      });
    });
  const lines = (path: string): string[] => readFileSync(path, "utf8").split("\n").filter(Boolean);
  const judge = (): Verdict => {
    const ported = readdirSync(src).filter((name) => lines(join(src, name))[0] === "new").length;
    const published = lines(join(outside, "published")).length;
    const launches = lines(join(outside, "launches")).map((line) => line.trim().split(/\s+/).map(Number));
    // A launch records what the turn before it left.
    const scores = [...launches, [ported, published]].map(([files = 0, uploads = 0]) => files + Math.min(1, uploads));
    const fruitless = scores.filter((score, turn) => turn > 0 && score <= Math.max(...scores.slice(0, turn))).length;
    return { turns: launches.length, fruitless, finished: ported === modules + 1, published };
  };

  const git = await run(
    "sh",
    "-c",
    "git init -q && git add . && git -c user.name=bench -c user.email= commit -qm Start",
  );
  if (git.code !== 0) throw new Error(git.stderr);
  return { worker, run, judge };
}
