// The writers' half of a stress run: a project, the storm, and the verdict.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { decide, type Step } from "../../src/kernel/decide.js";
import { Refusal } from "../../src/kernel/refusal.js";
import { JOURNAL } from "../../src/store/file/journal.js";
import { createFileStore, FileStore } from "../../src/store/file/store.js";
import { type Commit, EVERYTHING } from "../../src/store/store.js";
import { matchesChecksum } from "../../src/system/checksum.js";
import { judge, type Verdict } from "./judge.js";
import { Machine } from "./machine.js";
import { FREE_GOAL, LIMITED_GOALS, type Size, TURN_LIMIT } from "./plan.js";
import { type Storm, storm } from "./storm.js";

export interface Run extends Storm, Verdict {
  machine: Machine;
  commits: Commit[];
  /** Whole lines that do not count, since another writer took their place first. */
  racesLost: number;
  /** Whether the snapshot and the index that the storm left give what the replay gives. */
  cachesAgree: boolean;
}

async function createProject(dir: string): Promise<void> {
  const actor = { id: "owner", person: true, machine: "stress", workspace: "." };
  const author = { id: actor.id, person: true };
  // Lost leases count as stalls, which would soon park the work behind questions.
  const patient = { slots: null, stallLimit: 1_000_000, todoTurns: 1_000_000 };
  const steps = [FREE_GOAL, ...LIMITED_GOALS].map((id, n): Step => {
    const limit = n % 2 === 0 ? { slots: TURN_LIMIT } : { maxTurns: TURN_LIMIT };
    return { type: "startGoal", id, objective: id, quota: { ...patient, ...(id !== FREE_GOAL && limit) } };
  });
  createFileStore(dir, author);
  const { result } = await new FileStore(dir).transact({}, author, (state, now) =>
    decide(state, { type: "batch", steps }, { actor }, now),
  );
  if (result instanceof Refusal) throw new Error(result.message);
}

export async function commitsIn(dir: string): Promise<Commit[]> {
  const commits: Commit[] = [];
  for await (const commit of new FileStore(dir).history("oldest_first")) commits.push(commit);
  return commits;
}

export async function stress(scratch: string, size: Size, onProgress = (_writes: number): void => {}): Promise<Run> {
  const machine = await Machine.start(scratch);
  const stormed = await createProject(join(machine.reached, ".loopx"))
    .then(() => storm(machine, size, onProgress))
    .finally(() => machine.stop());
  const dir = join(machine.project, ".loopx");
  const commits = await commitsIn(dir);
  const verdict = judge(commits, stormed.acknowledgements);
  const { state } = await new FileStore(dir).read(EVERYTHING);
  const lines = readFileSync(join(dir, JOURNAL), "utf8").split("\n");
  const racesLost = lines.filter((line) => matchesChecksum(Buffer.from(line))).length - commits.length;
  return { ...stormed, ...verdict, machine, commits, racesLost, cachesAgree: isDeepStrictEqual(state, verdict.state) };
}
