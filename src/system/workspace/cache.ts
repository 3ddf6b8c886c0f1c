// What an earlier look at a workspace found, so that unchanged files are not hashed again.
import { readFileSync, type Stats, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseChecked, withChecksum } from "../checksum.js";
import { bestEffort } from "../errors.js";
import { makeSubfolder } from "../project.js";

/** A file written this recently could change again without its times showing it. */
const RACY_MS = 50;

interface Stored {
  tree?: { head: string; sum: string };
  files: [path: string, stamp: string, id: string][];
}

export class WorkspaceCache {
  tree: Stored["tree"];
  private readonly stored: Stored;
  private readonly known: Map<string, Stored["files"][number]>;
  private readonly kept: Stored["files"] = [];
  private readonly startedAt = Date.now();
  private learned = false;

  constructor(private readonly path: string | undefined) {
    this.stored = (path && load(path)) || { files: [] };
    this.tree = this.stored.tree;
    this.known = new Map(this.stored.files.map((entry) => [entry[0], entry]));
  }

  idOf(path: string, stats: Stats): string | undefined {
    const entry = this.known.get(path);
    if (entry?.[1] !== stampOf(stats)) return undefined;
    this.kept.push(entry);
    return entry[2];
  }

  learn(path: string, stats: Stats, id: string): void {
    // Whole seconds mean a file system with coarse times.
    const racyMs = stats.ctimeMs % 1000 === 0 ? 2000 : RACY_MS;
    if (stats.ctimeMs > this.startedAt - racyMs) return;
    this.kept.push([path, stampOf(stats), id]);
    this.learned = true;
  }

  async save(): Promise<void> {
    const { path } = this;
    if (path === undefined || (!this.learned && this.tree === this.stored.tree)) return;
    await bestEffort(() => {
      makeSubfolder(dirname(path));
      // Two writers may mix their bytes. The checksum then fails, and the cache starts empty.
      writeFileSync(path, withChecksum(JSON.stringify({ tree: this.tree, files: this.kept })).bytes);
    });
  }
}

function load(path: string): Stored | undefined {
  try {
    return parseChecked<Stored>(readFileSync(path));
  } catch {
    return undefined;
  }
}

function stampOf({ size, mtimeMs, ctimeMs, ino }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}
