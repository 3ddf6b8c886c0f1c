import { type Command, decide } from "../../src/kernel/decide.js";
import { FileStore } from "../../src/store/file/store.js";
import { HOUR, type Sandbox } from "./sandbox.js";

/** Passes days on each of which the project is used. The commits are made here, since a process for each is slow. */
export async function useFor(box: Sandbox, days: number) {
  const store = new FileStore(box.path(".loopx"));
  const actor = { id: "daily", person: false, machine: "m", workspace: "." };
  for (let day = 0; day < days; day++) {
    box.passTime(24 * HOUR);
    const command: Command = { type: "registerAgent", id: actor.id, capabilities: [`day${box.shiftMs}`] };
    await store.transact({}, actor, (state, now) => decide(state, command, { actor }, now + box.shiftMs));
  }
}
