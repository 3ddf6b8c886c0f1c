// `npm run bench [-- NAME…]`: every benchmark, or the ones named.
import { machine } from "./measure.js";

const BENCHMARKS: Record<string, () => Promise<void>> = {
  turn: async () => (await import("./turn.js")).benchTurn(),
  growth: async () => (await import("./growth.js")).benchGrowth(),
  workspace: async () => (await import("./workspace.js")).benchWorkspace(),
  checkpoints: async () => (await import("./checkpoints.js")).benchCheckpoints(),
  runner: async () => (await import("./runner.js")).benchRunner(),
  sandbox: async () => (await import("./sandbox.js")).benchSandbox(),
  dashboard: async () => (await import("./dashboard.js")).benchDashboard(),
  others: async () => (await import("./others.js")).benchOthers(),
  import: async () => (await import("./import.js")).benchImport(),
  postgres: async () => (await import("./postgres.js")).benchPostgres(),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(`${machine()}\n`);
for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`There is no benchmark "${name}". There are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  console.log(`## ${name}\n`);
  await benchmark();
}
