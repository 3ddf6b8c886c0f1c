import { LIMITS } from "../../kernel/limits.js";

/** For agents, capabilities and authorities: anything that fits on a line. */
export function isName(text: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it keeps out
  return text.length <= LIMITS.nameChars && !/[\u0000-\u001f\u007f-\u009f]/.test(text);
}

/** For goals, todos, gates and effect keys, which appear unquoted in the commands that hints give. */
export function isId(text: string): boolean {
  return text.length <= LIMITS.nameChars && /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@+=/-]*$/u.test(text);
}
