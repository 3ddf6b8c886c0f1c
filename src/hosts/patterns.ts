// Which values of `--allow` would let a denied shell line run.
import { matchesAllowance } from "../kernel/gate/allowance.js";

const HEREDOC = /(?<!<)<<-?[ \t]*\\?(['"]?)([\w.-]+)\1(.*)(?:\n[\s\S]*?(?:^\t*\2$|(?![\s\S])))?/gm;
const QUOTED = /'[^']*'|"(?:\\[\s\S]|[^"\\])*"/g;
const KEYWORDS = /^(?:(?:if|then|elif|else|while|until|do|!|\{)\s+|\(\s*)+/;
/** A program, and its subcommand if it seems to have one. */
const FIRST_WORDS = /^(?!(?:for|done|fi)(?:\s|$))[\w./~@=+:-]+(?=[\s)]|$)(?: [a-z][\w:-]*(?=[ )]|$))?/;

/** A host judges each command of a list by itself. A heredoc's body and a quoted word are data, not commands. */
export function patternsFor(line: string, allowed: readonly string[]): string[] {
  const parts = line
    .replace(HEREDOC, "<< END$3")
    .replace(QUOTED, "''")
    .replaceAll("\\\n", " ")
    .split(/&&|\|\||[;|\n]/)
    .map((part) => part.trim().replace(KEYWORDS, ""))
    .filter((part) => FIRST_WORDS.test(part));
  const missing = parts.filter((part) => !matchesAllowance(allowed, part));
  return [...new Set((missing.length > 0 ? missing : parts).map((part) => `${FIRST_WORDS.exec(part)?.[0]} *`))];
}
