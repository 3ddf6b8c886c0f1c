import { stripVTControlCharacters } from "node:util";

export { shellWord } from "../kernel/words.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const STEERING = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/;

/** Text that cannot steer a terminal: no control characters but newline and tab, and no reordering marks. */
export function inert(text: string): string {
  return STEERING.test(text) ? text.replace(/\r\n?/g, "\n").replace(new RegExp(STEERING, "g"), "") : text;
}

/** As `inert`, but for a reader who has to see that such a character is there: `^M`, `^[` or `<U+202E>`. */
export function spelledOut(text: string): string {
  return text.replace(new RegExp(STEERING, "g"), (character) => {
    const code = character.charCodeAt(0);
    return code < 0x80
      ? `^${String.fromCharCode(code ^ 0x40)}`
      : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

/** A program's output without its colours. */
export function plain(output: string): string {
  return inert(stripVTControlCharacters(output));
}

/** The last whole lines that fit in `maxChars`. */
export function tail(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const end = text.slice(-maxChars);
  return end.slice(end.trimEnd().indexOf("\n") + 1);
}
