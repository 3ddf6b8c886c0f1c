// What `loopx run --host` and `loopx go` add to a turn, and how large the prompt is. The host is a script that ends at once.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLOCK, ENV, loopx, median, NODE, printTable, ROUNDS, SCRATCH, timeMs } from "./measure.js";
import { repository, seed } from "./seed.js";

const TURNS = 10;
const RUNS = Math.min(ROUNDS, 5);
const FINISHED = 200;

export async function benchRunner(): Promise<void> {
  const bin = join(SCRATCH, "hosts");
  const prompt = join(bin, "prompt");
  const result = { type: "result", is_error: false, total_cost_usd: 0.01, usage: { input_tokens: 100 } };
  mkdirSync(bin);
  writeFileSync(
    join(bin, "claude"),
    `#!/bin/sh\ncat > "${prompt}"\necho "// $LOOPX_TURN" >> src/part0/module0.js\necho '${JSON.stringify(result)}'\n`,
    { mode: 0o755 },
  );
  const env = { PATH: `${bin}:${ENV.PATH}` };
  const runner = async (name: string, command: string[]): Promise<(turns: number) => number> => {
    const root = await seed(repository(name), { open: 100, finished: FINISHED });
    const args = [...command, "--host", "claude", "--done-on-success", "--turns"];
    return (turns) => timeMs(loopx(root, [...args, String(turns)], env));
  };
  const runners = {
    run: await runner("runner", ["run"]),
    go: await runner("night", ["go", "--no-sandbox"]),
  };
  const rows = Object.entries(runners).flatMap(([name, run]) => {
    run(1);
    const rounds = Array.from({ length: RUNS }, () => ({ node: timeMs(NODE), one: run(1), many: run(1 + TURNS) }));
    const nodeMs = median(rounds.map(({ node }) => node));
    const time = (ms: number): string => `${ms.toFixed(0)} ms (${(ms / nodeMs).toFixed(2)} × node -e 0)`;
    const further = median(rounds.map(({ one, many }) => (many - one) / TURNS));
    return [
      [`${name}: prompt`, `${statSync(prompt).size} bytes`, "under 6000 bytes"],
      [`${name}: one turn, with start-up`, time(median(rounds.map(({ one }) => one))), ""],
      [`${name}: each further turn`, time(further), `under ${name === "go" ? 500 : 300} ms`],
    ];
  });
  console.log(
    `100 open todos without checks, and ${FINISHED} finished; median ${CLOCK} of ${RUNS} runs. Times include the script that stands for the host.\n`,
  );
  printTable([["measure", "result", "target"], ...rows]);
}
