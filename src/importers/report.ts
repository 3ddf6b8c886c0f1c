// What an import tells its user besides the count: everything that did not arrive as it was written.
import { isAbsolute, relative } from "node:path";
import { brief } from "../kernel/words.js";

export interface Location {
  file: string;
  line?: number;
}

export function where({ file, line }: Location): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function inQuotes(text: string): string {
  return `"${brief(text, 60)}"`;
}

export class Report {
  private readonly oddities = new Set<string>();
  private readonly omissions = new Map<string, Set<string>>();

  /** Files are named as they are seen from `cwd`. */
  constructor(private readonly cwd: string) {}

  place({ file, line }: Location): string {
    return where({ file: isAbsolute(file) ? relative(this.cwd, file) || "." : file, line });
  }

  /** Something that a person may want to put right. It gets a line to itself. */
  odd(at: Location, sentence: string): void {
    this.note(`${this.place(at)}: ${sentence}`);
  }

  /** An oddity that has no place in the source. */
  note(sentence: string): void {
    this.oddities.add(sentence);
  }

  /** Something that is never imported. All of a kind share one line, so that they do not bury the oddities. */
  omit(file: string, kind: string, name: string): void {
    const heading = `${this.place({ file })}: ${kind}`;
    this.omissions.set(heading, (this.omissions.get(heading) ?? new Set<string>()).add(name));
  }

  lines(): string[] {
    return [
      ...this.oddities,
      ...[...this.omissions].map(([heading, names]) => `${heading}: ${[...names].join(", ")}.`),
    ];
  }
}
