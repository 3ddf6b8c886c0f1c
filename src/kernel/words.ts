// Phrases that the kernel's messages and the front ends share.
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./limits.js";

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** One line of at most `maxChars` characters. */
export function brief(text: string, maxChars = 80): string {
  const line = text
    .slice(0, maxChars * 8)
    .replace(/\s+/g, " ")
    .trim();
  if (line.length <= maxChars) return line;
  return `${[...line].slice(0, maxChars - 1).join("")}…`;
}

export function listed(items: readonly string[], shown = 5): string {
  const rest = items.length - shown;
  return items.slice(0, shown).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

const UNITS = [
  ["d", DAY_MS],
  ["h", HOUR_MS],
  ["m", MINUTE_MS],
  ["s", SECOND_MS],
  ["ms", 1],
] as const;

/** A duration as a user would type it, exact unless `maxUnits` cuts it. */
export function duration(ms: number, maxUnits: number = UNITS.length): string {
  const parts: string[] = [];
  let left = Math.max(0, Math.round(ms));
  for (const [unit, size] of UNITS) {
    if (left >= size) parts.push(`${Math.floor(left / size)}${unit}`);
    left %= size;
  }
  return parts.slice(0, maxUnits).join("") || "0s";
}

/** A quota's window in words. "1d" is avoided because it reads as a calendar day, while the window is rolling. */
export function windowLength(ms: number): string {
  return ms === DAY_MS ? "24h" : duration(ms);
}

/** A span for a reader: whole seconds, and whole minutes once it is long. A wait is rounded up. */
export function roughly(ms: number, round: (steps: number) => number = Math.ceil): string {
  const step = ms >= 5 * MINUTE_MS ? MINUTE_MS : SECOND_MS;
  return duration(round(ms / step) * step, 2);
}

/** An argument as a POSIX shell would need it typed. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
