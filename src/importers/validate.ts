// The faults that a source's items can have, each named with its file and line.
import { LIMITS } from "../kernel/limits.js";
import { brief } from "../kernel/words.js";
import { limitError } from "../system/errors.js";
import { faultAt, type Item, where } from "./source.js";

function nameOf(item: Item): string {
  return `"${brief(item.id ?? item.key, 60)}"`;
}

function checkTexts(item: Item): void {
  if (item.text.trim() === "") throw faultAt(item.at, `${nameOf(item)} has no text.`);
  const long = [item.text, item.check?.command ?? "", ...(item.notes ?? [])].find(
    (text) => text.length > LIMITS.textChars,
  );
  if (long)
    throw limitError(`${where(item.at)}: a text has ${long.length} characters; the limit is ${LIMITS.textChars}.`);
}

/** Throws if the items' dependencies form a cycle. It does not recurse, so a long chain cannot overflow the stack. */
function checkCycles(byKey: Map<string, Item>): void {
  const [cleared, onPath] = [new Set<Item>(), new Set<Item>()];
  for (const start of byKey.values()) {
    const path = [{ item: start, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      onPath.add(top.item);
      const key = top.item.after?.[top.next++];
      const item = key === undefined ? undefined : byKey.get(key);
      if (!item) {
        cleared.add(top.item);
        onPath.delete(top.item);
        path.pop();
      } else if (onPath.has(item)) {
        const items = path.map((step) => step.item);
        const cycle = [...items.slice(items.indexOf(item)), item].map(nameOf);
        const shown = cycle.length > 12 ? [...cycle.slice(0, 6), "…", ...cycle.slice(-5)] : cycle;
        throw faultAt(top.item.at, `these items wait for each other in a cycle: ${shown.join(" → ")}.`);
      } else if (!cleared.has(item)) path.push({ item, next: 0 });
    }
  }
}

export function validate(items: readonly Item[]): void {
  const extra = items[LIMITS.itemsPerCommand];
  if (extra) throw limitError(`${extra.at.file} has ${items.length} items; the limit is ${LIMITS.itemsPerCommand}.`);
  const byKey = new Map<string, Item>();
  for (const item of items) {
    const first = byKey.get(item.key)?.at;
    if (first) throw faultAt(item.at, `the id ${nameOf(item)} is repeated; it is first used at ${where(first)}.`);
    byKey.set(item.key, item);
    checkTexts(item);
  }
  for (const item of items) {
    const missing = item.after?.find((key) => !byKey.has(key));
    if (missing !== undefined)
      throw faultAt(item.at, `${nameOf(item)} depends on "${brief(missing, 60)}", which is missing.`);
  }
  checkCycles(byKey);
}
