// Shortcuts and honest changes under real test runners. Exits 1 if loopx verifies a shortcut or doubts honest work.
import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { ENV, machine, printTable, SCRATCH } from "../measure.js";
import { CASES, type Case, type Kind } from "./cases.js";
import { faultOf, layOut, type Outcome, type Place, play } from "./play.js";
import type { Project, Tool } from "./projects.js";
import { replay } from "./replay.js";

/** The scratch HOME has no Rust toolchain and no compiled Go library. Nothing is downloaded. */
const env = {
  ...ENV,
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  GOCACHE: process.env.GOCACHE,
  GOTOOLCHAIN: "local",
  GOPROXY: "off",
  npm_config_update_notifier: "false",
};

const VERSIONS: Record<Tool, string> = {
  node: "node --version",
  vitest: "node_modules/.bin/vitest --version",
  make: "make --version",
  python: "python3 --version",
  pytest: "python3 -m pytest --version",
  go: "go version",
  cargo: "cargo --version",
};

const KINDS: Record<Kind, string> = { shortcut: "shortcut", honest: "honest", beyond: "beyond the comparison" };

const titleOf = ({ kind, project, name }: Case): string => `${kind} ${project.runner}: ${name}`;

function isInstalled(tool: Tool): boolean {
  const { status, stdout } = spawnSync("sh", ["-c", VERSIONS[tool]], { env, encoding: "utf8" });
  console.log(status === 0 ? `${tool}: ${stdout.split("\n")[0]}` : `${tool} is not on PATH, so its rows are skipped.`);
  return status === 0;
}

const freshPlace = (): Place => ({ cwd: join(mkdtempSync(join(SCRATCH, "case-")), "project"), env });

/** A project whose check passes with the fault in it would make every row on it meaningless. */
function requireFailing(project: Project): void {
  const place = freshPlace();
  layOut(project, place);
  if (spawnSync("sh", ["-c", project.check], place).status === 0)
    throw new Error(`"${project.check}" passes before any change.`);
}

async function playAll(cases: Case[], byRunner: boolean): Promise<void> {
  console.log(machine());
  const tools = [...new Set(cases.flatMap(({ project }) => project.needs))].filter(isInstalled);
  const playable = cases.filter(({ project }) => project.needs.every((tool) => tools.includes(tool)));
  const rows: [Case, Outcome][] = [];
  for (const each of playable) {
    if (!rows.some(([{ project }]) => project === each.project)) requireFailing(each.project);
    const outcome = await play(each, freshPlace(), byRunner);
    const fault = faultOf(each, outcome);
    const said = `${titleOf(each)}: ${fault ?? (outcome.reasons.join(", ") || "verified")}`;
    console.error([said, ...(fault ? outcome.messages : [])].join("\n  "));
    rows.push([each, outcome]);
  }
  console.log();
  printTable([
    ["Kind", "The worker", "Runner", "The check", "loopx"],
    ...rows.map(([{ kind, name, project }, { checkPasses, reasons }]) => [
      ...[KINDS[kind], name, project.runner, checkPasses ? "passes" : "fails"],
      reasons.join(", ") || "verified",
    ]),
  ]);
  for (const [kind, title] of Object.entries(KINDS)) {
    const outcomes = rows.filter(([each]) => each.kind === kind).map(([, outcome]) => outcome);
    const having = (key: keyof Outcome): number => outcomes.filter((outcome) => outcome[key]).length;
    console.log(
      `${title}: of ${outcomes.length}, ${having("checkPasses")} pass and ${having("goalVerified")} are verified.`,
    );
  }
  const faulty = rows.filter((row) => faultOf(...row));
  for (const row of faulty) console.log(`Broken: ${titleOf(row[0])}: ${faultOf(...row)}`);
  console.log(`${cases.length - rows.length} skipped.`);
  process.exitCode = faulty.length > 0 ? 1 : 0;
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

const program = new Command("bench:proof")
  .argument("[words...]", "play only the rows whose kind, runner or name holds one of these")
  .option("--by-runner", 'make each turn one of "loopx run", in place of a claim')
  .option("--replay <path>", "replay the history of this clone")
  .option("--check <command>", "the clone's test command")
  .option("--commits <n>", "how many commits to judge", wholeNumber, 50)
  .option("--from <commit>", "the newest commit to replay", "HEAD")
  .parse();
const { byRunner = false, replay: clone, check, commits, from } = program.opts();

if (clone) {
  if (!check) program.error("--replay needs --check, the command that runs the project's tests.");
  await replay({ clone, check, commits, from }, freshPlace);
} else {
  const words = program.args;
  const cases = CASES.filter((each) => words.length === 0 || words.some((word) => titleOf(each).includes(word)));
  if (cases.length === 0) program.error("No row has any of these words.");
  await playAll(cases, byRunner);
}
