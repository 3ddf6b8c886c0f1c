// What `loopx run --host` adds to a turn, and how large its prompt is. The host is a script that ends at once.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ENV, loopx, median, printTable, SCRATCH, timeMs } from "./measure.js";
import { repository, seed } from "./seed.js";

const TURNS = 10;
const RUNS = 5;

export async function benchRunner(): Promise<void> {
  const root = await seed(repository("runner"), { open: 100 });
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
  const run = (turns: number): number =>
    timeMs(loopx(root, ["run", "--host", "claude", "--done-on-success", "--turns", String(turns)], env));
  run(1);
  const rounds = Array.from({ length: RUNS }, () => ({
    node: timeMs({ argv: [process.execPath, "-e", "0"] }),
    one: run(1),
    many: run(1 + TURNS),
  }));
  const nodeMs = median(rounds.map(({ node }) => node));
  const time = (ms: number): string => `${ms.toFixed(0)} ms (${(ms / nodeMs).toFixed(2)} × node -e 0)`;
  console.log(`100 open todos; median of ${RUNS} runs. Times include the script that stands for the host.\n`);
  printTable([
    ["measure", "result", "target"],
    ["prompt", `${statSync(prompt).size} bytes`, "under 4096 bytes"],
    ["a run of one turn, with start-up", time(median(rounds.map(({ one }) => one))), ""],
    ["each further turn", time(median(rounds.map(({ one, many }) => (many - one) / TURNS))), "under 300 ms"],
  ]);
}
