// What changes from run to run while the failure stays the same.
// Every pattern is anchored, bounded or starts at a word's edge, so a long line costs linear time.

const TEMP = /(?:(?<![\w.-])(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)\/|\\Temp\\)([^\s'"`:,()[\]]+)/g;

/** A project may itself lie in a temporary folder, so a file name that does not look made up is kept. */
function steadyPath(_: string, rest: string): string {
  const parts = rest.split(/[\\/]/);
  const file = parts.at(-1) as string;
  return parts.length > 1 && /^(?!te?mp)[A-Za-z][a-z_.-]{0,80}\.[a-z]{1,4}$/.test(file) ? `TEMP/${file}` : "TEMP";
}

const NOISE: [RegExp, string][] = [
  [/\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d[:_]\d\d[\d:._]*(?:Z|[+-]\d\d:?\d\d)?/g, "TIME"],
  [/(?<=\.[A-Za-z]\w{0,9}|TEMP|<anonymous>|\[eval\])(?::\d+(?::\d+)?|\(\d+,\d+\))/g, ""],
  [/\b\d\d?:\d\d:\d\d(?:[.,]\d+)?/g, "TIME"],
  [/(?<![\w.])(?:\d+h)?(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nµum]?s|m|min|secs?|(?:milli)?seconds?|minutes?)\b/g, "SPAN"],
  [/\bduration_ms:? [\d.]+/g, "SPAN"],
  // Short hexadecimal numbers are values, not addresses.
  [/\b0x[0-9a-f]{6,}|\+0x[0-9a-f]+/gi, "ADDRESS"],
  [/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi, "UUID"],
  [/(localhost|127\.0\.0\.1|::1\]?):\d+/g, "$1"],
  [/\b(line|column|col|pid|goroutine|seed)[ :=]{1,2}\d+|(?<=\()node:\d+/gi, "$1"],
  [/^\d+:\d+(?=\s)|(?<=^[\w./-]{1,200}):\d+(?::\d+)?(?=:)|(?<=^not ok) \d+|^\d+\)(?= )/g, ""],
  [/\s+/g, " "],
];

export function steady(line: string): string {
  const text = line.trim().replace(TEMP, steadyPath);
  return NOISE.reduce((result, [noise, word]) => result.replace(noise, word), text).trim();
}

const CODE_FRAME = /^(?:> *)?(?:\d+ *)?\||^[~^][~^ ]*$/;
const STACK_FRAME = /^(?:at|❯) .*(?::\d+\)?|<anonymous>\)?|\(index \d+\)|\(native\))(?: \{)?$/;

/** The lines that say what went wrong, without the source code and the calls that led there. */
export function withoutFrames(lines: string[]): string[] {
  const trimmed = lines.map((line) => line.trim());
  return trimmed.filter((line, index) => {
    // Node and Python quote a source line bare, and only its neighbours give it away.
    const quoted = /^\^+$|^~*\^+~*$/.test(trimmed[index + 1] ?? "") && !/error/i.test(line);
    const traced = /^File ".*", line \d+/.test(line) || isTracedSource(lines, index);
    return line !== "" && !quoted && !traced && !CODE_FRAME.test(line) && !STACK_FRAME.test(line);
  });
}

function isTracedSource(lines: string[], index: number): boolean {
  return /^ *File ".*", line \d+/.test(lines[index - 1] ?? "") && /^ {4}/.test(lines[index] ?? "");
}
