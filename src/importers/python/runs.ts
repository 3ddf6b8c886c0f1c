// The spends that a goal's runs record, less those that were voided.
import { existsSync } from "node:fs";
import { join, win32 } from "node:path";
import * as z from "zod/mini";
import type { PastSpend } from "../../kernel/goal/imported.js";
import { count as counted } from "../../kernel/words.js";
import { count, optional, text, time } from "../../operations/core/input.js";
import { readText } from "../source.js";
import { jsonAt } from "./json.js";

export function readSpends(runtimeRoots: string[], goal: string, skipped: string[]): PastSpend[] {
  const folder = runtimeRoots
    .map((root) => join(root, "goals", goal, "runs"))
    .find((runs) => existsSync(join(runs, "index.jsonl")));
  if (!folder) {
    skipped.push(`${goal}: no runs were found in ${runtimeRoots.join(" or ")}, so no spends were imported.`);
    return [];
  }
  const rowSchema = z.object({ generated_at: time(), classification: z.unknown(), json_path: optional(text()) });
  const runSchema = z.object({ quota_event: z.object({ slots: count(), voided_run_generated_at: optional(time()) }) });
  const file = join(folder, "index.jsonl");
  // Times have a resolution of one second, so several spends can share one.
  const spends = new Map<number | undefined, PastSpend[]>();
  let [others, lost] = [0, 0];
  for (const [index, line] of readText(file).split("\n").entries()) {
    if (line.trim() === "") continue;
    const { generated_at: at, classification, json_path } = jsonAt(rowSchema, line, { file, line: index + 1 });
    if (classification !== "quota_slot_spent" && classification !== "quota_slot_voided") {
      others++;
      continue;
    }
    // The recorded path is absolute, and may be another machine's. win32 splits at either kind of slash.
    const run = json_path && join(folder, win32.basename(json_path));
    const event = run && existsSync(run) ? jsonAt(runSchema, readText(run), { file: run }).quota_event : undefined;
    if (!event) lost++;
    if (classification === "quota_slot_spent") {
      spends.set(at, [...(spends.get(at) ?? []), { at, slots: event?.slots ?? 1 }]);
    } else if (event) voidSlots(spends.get(event.voided_run_generated_at) ?? [], event.slots);
  }
  if (others > 0) skipped.push(`${goal}: the reports of ${counted(others, "run")} stay in ${folder}.`);
  if (lost > 0) {
    skipped.push(
      `${goal}: ${folder} lacks the file of ${counted(lost, "run")}; such a spend counts as 1 slot, and such a void as none.`,
    );
  }
  return [...spends.values()].flat().filter(({ slots }) => slots > 0);
}

function voidSlots(candidates: PastSpend[], slots: number): void {
  const spend = candidates.find((one) => one.slots === slots) ?? candidates.find((one) => one.slots > 0);
  if (spend) spend.slots -= Math.min(slots, spend.slots);
}
