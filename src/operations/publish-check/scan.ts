// Finds what must not be published in one text. A finding never quotes its line, which may hold further secrets.
import type { Environment } from "../../system/caller.js";
import { findCredentials, MASK, secretValues } from "../../system/secrets.js";

export interface Finding {
  path: string;
  /** Null when it is about the whole file. */
  line: number | null;
  kind: "credential" | "local_path" | "private_file" | "unread";
  rule: string | null;
  message: string;
}

type Hit = Pick<Finding, "kind" | "rule" | "message"> & { start: number; end: number };

/**
 * A variable's value is searched for only if it has this many characters, since shorter values are often ordinary
 * words.
 */
const MIN_VALUE_CHARS = 12;
const HOME_FOLDER =
  /(?:(?<![\w.~}/)\]-])|(?<=file:\/\/|\\[nt]))(?:(?:\/mnt\/[a-z])?\/(?:home|Users)\/|[A-Za-z]:(?:\\{1,2}|\/)Users(?:\\{1,2}|\/))([\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63})/gu;
/** User names that identify nobody: placeholders in manuals, and standard accounts. */
const NOBODY = /^(user(name)?|you|me|name|example|runner|node|linuxbrew|shared|public|default)\.?$/i;

function* occurrences(text: string, value: string): Generator<{ start: number; end: number }> {
  for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length))
    yield { start, end: start + value.length };
}

function localPaths(text: string, env: Environment): Hit[] {
  const shaped = [...text.matchAll(HOME_FOLDER)]
    .filter((match) => !NOBODY.test(match[1] as string))
    .map((match) => ({ start: match.index, end: match.index + match[0].length }));
  const home = (env.HOME ?? env.USERPROFILE ?? "").replace(/[\\/]+$/, "");
  const own = (home.length > 1 ? [...occurrences(text, home)] : []).filter(
    ({ start, end }) => !/[\w.]/.test(text[start - 1] ?? "") && !/[\w-]/.test(text[end] ?? ""),
  );
  return [...shaped, ...own].map((range) => ({
    ...range,
    kind: "local_path",
    rule: "home-folder",
    message: "A path in a home folder",
  }));
}

export async function scanText(path: string, text: string, env: Environment): Promise<Finding[]> {
  const values = secretValues(env)
    .filter((value) => value.length >= MIN_VALUE_CHARS)
    .flatMap((value) => [...occurrences(text, value)].map((range) => ({ ...range, rule: "environment" })));
  const credentials = [...(await findCredentials(text, path)), ...values].map(
    (found): Hit => ({ ...found, kind: "credential", message: `A credential (${found.rule}): ${MASK}` }),
  );
  const findings: Finding[] = [];
  const covered = new Map<Finding["kind"], number>();
  let [line, lineEnd] = [1, text.indexOf("\n")];
  for (const { start, end, ...hit } of [...credentials, ...localPaths(text, env)].sort((a, b) => a.start - b.start)) {
    // Several rules may know the same secret.
    if (start < (covered.get(hit.kind) ?? 0)) continue;
    covered.set(hit.kind, end);
    for (; lineEnd >= 0 && lineEnd < start; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    findings.push({ path, line, ...hit });
  }
  return findings;
}
