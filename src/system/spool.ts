// A child's stdio goes through unnamed files, not pipes: Codex's sandbox silently drops what a Node
// child writes to a pipe, and a pipe would stay open for as long as any grandchild lives.
import { randomUUID } from "node:crypto";
import {
  closeSync,
  fstatSync,
  ftruncateSync,
  futimesSync,
  openSync,
  readSync,
  type Stats,
  unlinkSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { platform } from "./platform/platform.js";

const CHUNK_BYTES = 256 * 1024;
/** A child that writes faster than this between two reads has its earlier output skipped. */
const BACKLOG_BYTES = 16 * 1024 * 1024;

/** Opens a new file once for each of the flags, and then takes its name away. */
function unnamedFile(...flags: [string, ...string[]]): [number, ...number[]] {
  const path = join(tmpdir(), `loopx-${randomUUID()}`);
  const fds = flags.map((each) => openSync(path, each, 0o600));
  unlinkSync(path);
  return fds as [number, ...number[]];
}

export function inputFile(content: string | Buffer): number {
  const [fd] = unnamedFile("wx+");
  const bytes = Buffer.from(content);
  for (let at = 0; at < bytes.length; ) at += writeSync(fd, bytes, at, bytes.length - at, at);
  futimesSync(fd, 0, 0);
  return fd;
}

/** An `inputFile` has no name and a modification time of zero. A shell's here-document has no name, but a real time. */
export function isInputFile(stats: Stats): boolean {
  return stats.isFile() && stats.nlink === 0 && stats.mtimeMs === 0;
}

export class Spool {
  private readonly appends = platform().inheritsAppending;
  /** A child that does not append writes at its handle's position, which a read on that handle would move on Windows. */
  private readonly handles = this.appends ? unnamedFile("ax+") : unnamedFile("wx", "r");
  readonly fd = this.handles[0];
  private readonly reader = this.handles[1] ?? this.fd;
  private offset = 0;
  private readonly decoder = new StringDecoder();

  constructor(private readonly listener: (text: string) => void) {}

  /** Hands on whatever the child has written since the last call. */
  drain(): void {
    const { size } = fstatSync(this.reader);
    // `> /dev/stderr` in a script opens the file anew and empties it.
    this.offset = Math.max(size < this.offset ? 0 : this.offset, size - BACKLOG_BYTES);
    while (this.offset < size) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - this.offset));
      const read = readSync(this.reader, chunk, 0, chunk.length, this.offset);
      if (read === 0) break;
      this.offset += read;
      this.listener(this.decoder.write(chunk.subarray(0, read)));
    }
    if (this.appends && size > 4 * BACKLOG_BYTES) {
      ftruncateSync(this.fd);
      this.offset = 0;
    }
  }

  close(): void {
    this.drain();
    for (const handle of this.handles) closeSync(handle);
  }
}
