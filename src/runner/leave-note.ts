import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { asLoopxError } from "../system/errors.js";
import { makeSubfolder } from "../system/project.js";

/** Leaves a file for the next runner, in case this one is killed. A turn goes on even if the file cannot be written. */
export function leaveNote(file: string, note: object): void {
  try {
    makeSubfolder(dirname(file));
    writeFileSync(file, JSON.stringify(note));
  } catch (error) {
    if (!asLoopxError(error)) throw error;
  }
}
