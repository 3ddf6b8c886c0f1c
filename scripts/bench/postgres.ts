// The PostgreSQL store on loopback: what a command costs, and how many writes a server takes.
import { execFileSync } from "node:child_process";
import { loadavg } from "node:os";
import { join } from "node:path";
import { openProject } from "../../src/index.js";
import { emptyProject } from "../postgres-project.js";
import { type PostgresServer, postgresPrograms, startPostgres } from "../postgres-server.js";
import { ENV, interleave, loopx, type Program, printTable, ROUNDS } from "./measure.js";
import { repository, type Size, seed } from "./seed.js";

const SECONDS = Number(process.env.BENCH_SECONDS ?? 5);

const SIZES: [name: string, size: Size][] = [
  ["100 open todos", { open: 100 }],
  ["the same, and 100,000 events", { open: 100, finished: 33_334 }],
  ["1,000 open todos", { open: 1000 }],
];

/** At scale 1 every `tpcb-like` transaction updates one shared row, as a project's writers do; `simple-update` shares none. */
const LOADS = [
  { projects: 1, clients: 1, script: "tpcb-like" },
  { projects: 1, clients: 8, script: "tpcb-like" },
  { projects: 50, clients: 50, script: "simple-update" },
];

async function benchShouldRun(server: PostgresServer): Promise<void> {
  const steps: Record<string, () => Program> = {};
  for (const [index, [name, size]] of SIZES.entries()) {
    const env = await emptyProject(server.url, `size-${index}`);
    const root = await seed(repository(`postgres-${index}`), size, env);
    steps[name] = () => loopx(root, ["quota", "should-run"], env);
  }
  const { baselineMs, timings } = interleave(steps);
  console.log(`Median wall time of ${ROUNDS} rounds, as a multiple of "node -e 0" (${baselineMs.toFixed(0)} ms).\n`);
  printTable([
    ["project", "should-run"],
    ...Object.entries(timings).map(([name, { ratio }]) => [name, ratio.toFixed(2)]),
  ]);
}

/** Each client has its own connection and adds notes, one durable transaction each. All share this process. */
async function libraryRate(server: PostgresServer, projects: number, clients: number): Promise<number> {
  const name = `load-${projects}-${clients}`;
  const cwd = repository(name);
  const envs = await Promise.all(Array.from({ length: projects }, (_, n) => emptyProject(server.url, `${name}-${n}`)));
  for (const env of envs) await seed(cwd, { open: 100 }, env);
  const opened = Array.from({ length: clients }, (_, n) =>
    openProject({ cwd, env: { ...ENV, ...envs[n % projects] }, agentId: `client-${n}` }),
  );
  const rate = async (seconds: number): Promise<number> => {
    const startedMs = performance.now();
    let written = 0;
    await Promise.all(
      opened.map(async (project, client) => {
        for (let n = 0; performance.now() - startedMs < seconds * 1000; n++, written++)
          await project.addNote({ text: `Note ${n} of client ${client}, in the run of ${startedMs}` });
      }),
    );
    return written / ((performance.now() - startedMs) / 1000);
  };
  await rate(1);
  return rate(SECONDS).finally(() => Promise.all(opened.map((project) => project.close())));
}

async function benchWrites(server: PostgresServer, programs: string): Promise<void> {
  const url = await server.createDatabase();
  const pgbench = (...args: string[]): string =>
    execFileSync(join(programs, "pgbench"), [...args, url], { env: ENV, encoding: "utf8", stdio: "pipe" });
  pgbench("--initialize");
  const rows = [["projects", "clients", "loopx", "pgbench", "its script", "ratio"]];
  for (const { projects, clients, script } of LOADS) {
    const own = await libraryRate(server, projects, clients);
    const said = pgbench(`--builtin=${script}`, `--client=${clients}`, `--time=${SECONDS}`);
    const theirs = Number(/^tps = ([\d.]+)/m.exec(said)?.[1]);
    rows.push([`${projects}`, `${clients}`, own.toFixed(0), theirs.toFixed(0), script, (own / theirs).toFixed(2)]);
  }
  console.log(`Transactions per second over ${SECONDS} s, in projects of 100 open todos.\n`);
  printTable(rows);
}

export async function benchPostgres(): Promise<void> {
  const programs = postgresPrograms();
  if (!programs) return console.log('Skipped: no PostgreSQL server is installed (the package "postgresql").\n');
  const server = await startPostgres();
  try {
    const [settings] = await server.query("SHOW server_version");
    console.log(`PostgreSQL ${settings?.server_version}; load average at the start ${loadavg()[0]?.toFixed(1)}.\n`);
    await benchShouldRun(server);
    await benchWrites(server, programs);
  } finally {
    await server.stop();
  }
}
