// One writer: it adds, claims, finishes and pays for todos until it is killed.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Command, decide } from "../../src/kernel/decide.js";
import { Refusal } from "../../src/kernel/refusal.js";
import { FileStore } from "../../src/store/file/store.js";
import { asLoopxError } from "../../src/system/errors.js";
import { Dice } from "./dice.js";
import { type Acknowledgement, digestOf, FREE_GOAL, LIMITED_GOALS, LONGEST_REST_MS } from "./plan.js";

const [dir = "", log = "", agent = "", name = "", seed = ""] = process.argv.slice(2);
const actor = { id: agent, person: true, machine: "stress", workspace: "." };
const SHORT_LEASE_MS = 400;
/** A writeback after its lease is charged even past the quota, so leases under a quota outlast the run. */
const LONG_LEASE_MS = 12 * 3_600_000;

/** A writer works in bursts with rests between them, since one that only waits for the lock costs time and tests nothing. */
const BURST_TURNS = 8;
/** A rest is up to this many times as long as its burst, so about three writers race at a time on any machine. */
const REST_PER_WORK = 10;

const dice = new Dice(`${seed}/${name}`);
let store = new FileStore(dir);
let attempts = 0;
const parent = process.ppid;

async function attempt(command: Command): Promise<string | undefined> {
  const stamp = `${name}/${attempts++}`;
  // A fresh connection starts from the snapshot, as each command of the binary does.
  if (dice.fraction() < 0.02) store = new FileStore(dir);
  const caller = { actor, checkout: { revision: stamp, clean: true } };
  const { events, result } = await store.transact({ agents: [agent] }, { id: stamp, person: true }, (state, now) =>
    decide(state, command, caller, now),
  );
  const acknowledgement: Acknowledgement = { stamp, digest: digestOf(events) };
  if (events.length > 0) appendFileSync(log, `\n${JSON.stringify(acknowledgement)}\n`);
  return result instanceof Refusal ? result.code : undefined;
}

/** Gives the code of a refusal. On a full disk it tries again, as the message says to. */
async function send(command: Command): Promise<string | undefined> {
  while (process.ppid === parent) {
    try {
      return await attempt(command);
    } catch (error) {
      const known = asLoopxError(error);
      if (!known || !/disk is full|ENOSPC/.test(known.message)) throw error;
      appendFileSync(`${log}.full`, "{}\n");
      await sleep(50);
    }
  }
  return undefined;
}

async function finishTurn(): Promise<void> {
  await send({ type: "writeBack", status: "done", note: "Finished", work: { changes: [] } });
  await send({ type: "spendSlot" });
}

async function work(): Promise<void> {
  const limited = [...LIMITED_GOALS];
  let wokeMs = performance.now();
  // The process that this one replaces may have died in a turn.
  await finishTurn();
  while (process.ppid === parent) {
    if (dice.between(0, BURST_TURNS) === 0) {
      await sleep(Math.min(LONGEST_REST_MS, dice.fraction() * REST_PER_WORK * (performance.now() - wokeMs)));
      wokeMs = performance.now();
    }
    const goal = (dice.fraction() < 0.5 && limited[0]) || FREE_GOAL;
    const claim: Command = { type: "claim", goal, leaseTtlMs: goal === FREE_GOAL ? SHORT_LEASE_MS : LONG_LEASE_MS };
    const refused = await send(claim);
    if (refused === "cap_reached" || refused === "quota_exhausted") limited.shift();
    else if (refused === undefined || refused === "turn_open") await finishTurn();
    else await send({ type: "addTodos", goal, todos: [{ text: `Work from ${name}` }, { text: `More from ${name}` }] });
  }
}

void work();
