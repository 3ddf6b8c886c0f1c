// Keeping a prompt small. Whatever is cut is followed by the command that shows the rest.

export type Line = string | false | undefined;

/** A list that gives way when the prompt is full. */
export interface Listing {
  title: string;
  /** The most useful first. */
  entries: string[];
  /** How many there are in all, if more than `entries`. */
  total?: number;
  /** The command that shows them all. */
  command: string;
}

const bytesOf = (text: string): number => Buffer.byteLength(text);

export function section(title: string, lines: Line[]): string | undefined {
  const body = lines.filter(Boolean).join("\n");
  return body ? `## ${title}\n${body}` : undefined;
}

export function cut(text: string, maxBytes: number, command: string): string {
  if (bytesOf(text) <= maxBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  return `${text.slice(0, read)}…\n(Cut here. \`${command}\` shows the rest.)`;
}

/** The entries that fit in `maxBytes`, and at least one. */
export function within(
  { title, entries, total = entries.length, command }: Listing,
  maxBytes: number,
): string | undefined {
  const shown = (n: number): string | undefined =>
    section(title, [...entries.slice(0, n), total > n && `(${total - n} more: \`${command}\`)`]);
  let n = Math.min(1, entries.length);
  while (n < entries.length && bytesOf(shown(n + 1) ?? "") <= maxBytes) n++;
  return shown(n);
}

/** Joins the parts. The listings share what the others leave of `maxBytes`, and a short one passes its share on. */
export function assemble(parts: (Line | Listing)[], maxBytes: number): string {
  const texts = parts.map((part) => (typeof part === "object" ? undefined : part));
  const listings = parts
    .flatMap((part, index) => (typeof part === "object" ? { part, index, size: bytesOf(part.entries.join("")) } : []))
    .sort((a, b) => a.size - b.size);
  const joined = (): string => texts.filter(Boolean).join("\n\n");
  listings.forEach(({ part, index }, placed) => {
    texts[index] = within(part, (maxBytes - bytesOf(joined())) / (listings.length - placed));
  });
  return joined();
}
