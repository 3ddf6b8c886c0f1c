// Whether an agent's shell line may run, and which values of `--allow` would let a denied one.
import { matchesAllowance } from "../kernel/gate/allowance.js";

const HEREDOC = /(?<!<)<<-?[ \t]*\\?(['"]?)([\w.-]+)\1(.*)(?:\n[\s\S]*?(?:^\t*\2$|(?![\s\S])))?/gm;
const QUOTED = /'[^']*'|"(?:\\[\s\S]|[^"\\])*"/g;
const KEYWORDS = /^(?:(?:if|then|elif|else|while|until|do|!|\{)\s+|\(\s*)+/;
/** A program, and its subcommand if it seems to have one. */
const FIRST_WORDS = /^(?!(?:for|done|fi)(?:\s|$))[\w./~@=+:-]+(?=[\s)]|$)(?: [a-z][\w:-]*(?=[ )]|$))?/;

const ESCAPED_OR_QUOTED = new RegExp(`\\\\[\\s\\S]|${QUOTED.source}`, "g");
const HARMLESS_REDIRECTION = / (2>&1|[12]?> ?\/dev\/null)(?=[ ;|&]|$)/g;

/** As `matchesAllowance`, but a sign inside quotes is text, as in the note of a writeback. */
export function allowsLine(allowed: readonly string[], line: string): boolean {
  if (matchesAllowance(allowed, line)) return true;
  const bare = line.replace(ESCAPED_OR_QUOTED, (word) => (/^".*(`|\$[({[])/s.test(word) ? "`" : "''"));
  // In a comment and after a dollar sign, the shell pairs quotes in another way.
  return !/#|\$'/.test(bare) && matchesAllowance(allowed, bare.replace(HARMLESS_REDIRECTION, "").trim());
}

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
