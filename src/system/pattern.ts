// Users' regular expressions. They run on JavaScript's own engine, which can take for ever, and so under a time limit.
import { runInNewContext } from "node:vm";

export const PATTERN_MS = 2000;

/** Whether a pattern matches anywhere, with ^ and $ at each line. Nothing if it could not tell in time. */
export function matchesInTime(source: string, text: string): boolean | undefined {
  // A leading .* or (.*) changes no answer, but makes the engine read a line again from each of its characters.
  const needless = /\\[1-9]/.test(source) ? /^(\.\*\??)+/ : /^(\.\*\??|\(\.\*\??\)(?![*+?{]))+/;
  const pattern = new RegExp(source.replace(needless, ""), "m");
  try {
    return runInNewContext("pattern.test(text)", { pattern, text }, { timeout: PATTERN_MS });
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    if (code === "ERR_SCRIPT_EXECUTION_TIMEOUT" || name === "RangeError") return undefined;
    throw error;
  }
}
