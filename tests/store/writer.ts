// A process that commits `total` times and prints each commit once the store has acknowledged it.
import { writeSync } from "node:fs";
import { FileStore } from "../../src/store/file/store.js";
import { increment, todo } from "./records.js";

const [dir = "", name, total] = process.argv.slice(2);
for (let n = 0; n < Number(total); n++) {
  const id = `${name}-${n}`;
  // The long text makes snapshots frequent, so that they race too.
  const value = await increment(new FileStore(dir), id, [todo(id, { status: "done", text: "x".repeat(2000) })]);
  writeSync(1, `${id} ${value}\n`);
}
