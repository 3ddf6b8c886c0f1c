// Task runners mix the output of several programs, and put a label before each line to say whose it is.

/**
 * `label` is what such a tool's prefix looks like, and `sign` is a line that the tool itself writes behind it.
 * A label counts only once its sign is seen, since tests print lines that look labelled too.
 */
const TOOLS: { label: RegExp; sign: RegExp }[] = [
  // pnpm: "packages/a test$ vitest", then "packages/a test: …".
  { label: /^(\S{1,200} \S{1,100})[:$](?: |$)/, sign: /^\S+ \S+(?:\$ |: (?:Done|Failed)$)/ },
  // turbo: "a:test: …". lerna and nx: "a: …", with npm's own heading as the sign.
  { label: /^(\S{1,200}):(?: |$)/, sign: /^\S+ (?:cache (?:miss|hit|bypass), |> @?[^\s@]+@)/ },
  // concurrently: "[0] …".
  { label: /^(\[[^\]]{1,100}\])(?: |$)/, sign: / exited with code \w+$/ },
];

/** Each program's own lines, without labels. Every line is in exactly one stream. */
export function streamsOf(lines: string[]): string[][] {
  const streams = new Map<string, string[]>();
  for (const line of lines)
    for (const { label, sign } of TOOLS) {
      const name = label.exec(line)?.[1];
      if (name && sign.test(line)) streams.set(name, []);
    }
  if (streams.size === 0) return [lines];
  const plain: string[] = [];
  for (const line of lines) {
    const found = TOOLS.map(({ label }) => label.exec(line)).find((match) => streams.has(match?.[1] ?? ""));
    (streams.get(found?.[1] ?? "") ?? plain).push(line.slice(found?.[0].length));
  }
  return [plain, ...streams.values()];
}
