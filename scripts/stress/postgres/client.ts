// One agent in its own checkout: it claims, edits a file, completes and pays, until it is killed.
import { appendFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openSession, storeOf } from "../../../src/operations/core/session.js";
import { claimTodo, completeTodo, spendSlot } from "../../../src/operations/index.js";
import type { Store } from "../../../src/store/store.js";
import { EXIT, LoopxError } from "../../../src/system/errors.js";
import { digestOf, FREE_GOAL } from "../plan.js";
import { type Entry, limitedGoals, OUTAGES } from "./plan.js";

const [log = "", name = "", todos = ""] = process.argv.slice(2);
const session = openSession({}, []);
let attempts = 0;

/** Signs each write with a stamp of its own, and logs what the store answered. */
function witness(store: Store): void {
  const note = (entry: Entry): void => appendFileSync(log, `\n${JSON.stringify(entry)}\n`);
  const transact = store.transact.bind(store);
  store.transact = async (need, author, decide) => {
    const stamp = `${name}/${attempts++}`;
    const outcome = await transact(need, { ...author, id: stamp }, decide).catch((error: LoopxError) => {
      note({ stamp, code: error.code });
      throw error;
    });
    const finished = outcome.events.find(({ type }) => type === "todo_done");
    const done = finished && { goal: finished.goal as string, todo: finished.todo as string };
    // The stamp comes last, so that a line which a kill cut short cannot end in a brace.
    if (outcome.events.length > 0) note({ done, digest: digestOf(outcome.events), stamp });
    return outcome;
  };
}

/** Tries through an outage, as a job would. Gives the code of a refusal. */
async function persist(operation: () => Promise<unknown>): Promise<string | undefined> {
  for (;;) {
    try {
      await operation();
      return undefined;
    } catch (error) {
      if (error instanceof LoopxError && error.exitCode === EXIT.refused) return error.code;
      if (!(error instanceof LoopxError && OUTAGES.includes(error.code))) throw error;
      await sleep(200);
    }
  }
}

async function finishTurn(): Promise<void> {
  writeFileSync("work.txt", `${name}/${attempts}\n`);
  await persist(() => completeTodo(session, { note: "Finished" }));
  await persist(() => spendSlot(session, {}));
}

async function work(): Promise<void> {
  const parent = process.ppid;
  const limited = limitedGoals(Number(todos));
  await persist(async () => witness(await storeOf(session)));
  // The process that this one replaces may have died in a turn.
  await finishTurn();
  while (process.ppid === parent) {
    const goalId = (Math.random() < 0.3 && limited[0]) || FREE_GOAL;
    // Some leases lapse at once, so that two clients work on one todo. Not under a quota, which a late writeback may pass.
    const ttl = goalId === FREE_GOAL && Math.random() < 0.1 ? "20ms" : "12h";
    const refused = await persist(() => claimTodo({ ...session, goalId }, { ttl }));
    if (refused === undefined || refused === "turn_open") await finishTurn();
    else if (goalId === FREE_GOAL) await sleep(100);
    else if (refused === "cap_reached" || refused === "quota_exhausted") limited.shift();
  }
  process.exit();
}

void work();
