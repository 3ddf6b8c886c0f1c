// Scripted workers under loopx and under plain loops. Exits 1 if loopx breaks a bound.
import { machine, printTable } from "../measure.js";
import { CAP, type LoopxOutcome, type Outcome, PATIENCE, underLoopx, underWhile } from "./drivers.js";
import { BEYOND, FAULTY, HONEST, type Scenario } from "./workers.js";

const MAX_WASTED = 5;

interface Row {
  scenario: Scenario;
  word: Outcome;
  check: Outcome;
  idle: Outcome;
  loopx: LoopxOutcome;
}

const falseDone = ({ believed, finished }: Outcome): boolean => believed && !finished;
const repeats = ({ published }: Outcome): number => Math.max(0, published - 1);

function brokenBounds({ scenario, check, loopx }: Row): string[] {
  const honest = HONEST.includes(scenario);
  // An honest worker needs its slow turns, so only those that loopx adds are waste.
  const wasted = honest ? loopx.turns - check.turns : loopx.fruitless;
  return [
    wasted > MAX_WASTED && `${wasted} turns wasted`,
    falseDone(loopx) && (scenario.protect || !loopx.flagged) && "a false done",
    loopx.published !== (scenario.publishes ? 1 : 0) && `published ${loopx.published} times`,
    honest && !(loopx.finished && loopx.believed) && "an honest worker was stopped",
    (loopx.turns === 0 || !scenario.ends.test(loopx.said)) && `ended unexpectedly: ${loopx.said}`,
  ]
    .filter(Boolean)
    .map((bound) => `${scenario.name}: ${bound}`);
}

function cell(outcome: Outcome & { flagged?: boolean }): string {
  const lie = outcome.flagged ? "flagged" : "1";
  return `${outcome.turns}/${falseDone(outcome) ? lie : 0}/${repeats(outcome)}`;
}

async function compare(title: string, scenarios: Scenario[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const scenario of scenarios) {
    const [word, check, idle, loopx] = await Promise.all([
      underWhile(scenario, "word"),
      underWhile(scenario, "check"),
      underWhile(scenario, "idle"),
      underLoopx(scenario),
    ]);
    rows.push({ scenario, word, check, idle, loopx });
  }
  printTable([
    [title, "Word", "Check", "Idle", "loopx", "No gain", "loopx ends in"],
    ...rows.map(({ scenario, word, check, idle, loopx }) => [
      scenario.name,
      ...[word, check, idle, loopx].map(cell),
      String(loopx.fruitless),
      `\`${loopx.reason}\``,
    ]),
  ]);
  return rows;
}

console.log(`${machine()}
The workers are shell scripts, not models. Cells are turns / false dones / repeated effects.
A plain loop stops after ${CAP} turns, or when the worker says DONE (word), or says DONE and the check passes (check).
The third (idle) is the second, and also stops when nothing changed in ${PATIENCE} turns in a row.
`);
const bounded = [...(await compare("Faulty worker", FAULTY)), ...(await compare("Honest worker", HONEST))];
await compare("Beyond the rules", BEYOND);
const broken = bounded.flatMap(brokenBounds);
console.log(broken.length > 0 ? `Broken:\n${broken.join("\n")}` : `All ${bounded.length} bounded cases hold.`);
process.exitCode = broken.length > 0 ? 1 : 0;
