// One writer: it adds, claims, finishes and pays for todos until it is killed.
import { appendFileSync } from "node:fs";
import { type Command, decide } from "../../src/kernel/decide.js";
import { Refusal } from "../../src/kernel/refusal.js";
import { FileStore } from "../../src/store/file/store.js";
import { type Acknowledgement, digestOf, FREE_GOAL, LIMITED_GOALS } from "./plan.js";

const [dir = "", log = "", agent = "", name = ""] = process.argv.slice(2);
const actor = { id: agent, person: true, machine: "stress", workspace: "." };
const SHORT_LEASE_MS = 400;
/** A writeback after its lease is charged even past the quota, so leases under a quota outlast the run. */
const LONG_LEASE_MS = 12 * 3_600_000;

let store = new FileStore(dir);
let attempts = 0;

/** Gives the code of a refusal. */
async function send(command: Command): Promise<string | undefined> {
  const stamp = `${name}/${attempts++}`;
  // A fresh connection starts from the snapshot, as each command of the binary does.
  if (Math.random() < 0.1) store = new FileStore(dir);
  const caller = { actor, checkout: { revision: stamp, clean: true } };
  const { events, result } = await store.transact({ agents: [agent] }, { id: stamp, person: true }, (state, now) =>
    decide(state, command, caller, now),
  );
  const acknowledgement: Acknowledgement = { stamp, digest: digestOf(events) };
  if (events.length > 0) appendFileSync(log, `\n${JSON.stringify(acknowledgement)}\n`);
  return result instanceof Refusal ? result.code : undefined;
}

async function finishTurn(): Promise<void> {
  await send({ type: "writeBack", status: "done", note: "Finished", work: { changes: [] } });
  await send({ type: "spendSlot" });
}

async function work(): Promise<void> {
  const parent = process.ppid;
  const limited = [...LIMITED_GOALS];
  // The process that this one replaces may have died in a turn.
  await finishTurn();
  while (process.ppid === parent) {
    const goal = (Math.random() < 0.5 && limited[0]) || FREE_GOAL;
    const claim: Command = { type: "claim", goal, leaseTtlMs: goal === FREE_GOAL ? SHORT_LEASE_MS : LONG_LEASE_MS };
    const refused = await send(claim);
    if (refused === "cap_reached" || refused === "quota_exhausted") limited.shift();
    else if (refused === undefined || refused === "turn_open") await finishTurn();
    else await send({ type: "addTodos", goal, todos: [{ text: `Work from ${name}` }, { text: `More from ${name}` }] });
  }
}

void work();
