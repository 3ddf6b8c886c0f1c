// The non-empty lines of a file, in either direction, in bounded memory.
import { readSync } from "node:fs";

const NEWLINE = 10;
const CHUNK_BYTES = 256 * 1024;

export interface Line {
  bytes: Buffer;
  start: number;
}

export function readAt(fd: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, start));
}

export function* linesForward(fd: number, from: number, to: number): Generator<Line> {
  let rest: Buffer = Buffer.alloc(0);
  for (let position = from; position < to; ) {
    // A long line doubles the read, which keeps the copying linear.
    const chunk = readAt(fd, position, Math.min(Math.max(CHUNK_BYTES, rest.length), to - position));
    if (chunk.length === 0) break;
    const bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    const base = position - rest.length;
    position += chunk.length;
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
      if (end > start) yield { bytes: bytes.subarray(start, end), start: base + start };
      start = end + 1;
    }
    rest = bytes.subarray(start);
  }
  if (rest.length > 0) yield { bytes: rest, start: to - rest.length };
}

export function* linesBackward(fd: number, from: number): Generator<Line> {
  let rest: Buffer = Buffer.alloc(0);
  for (let position = from; position > 0; ) {
    // Most readers want only the last few lines, so the reads start small.
    const length = Math.min(Math.max(Math.min(CHUNK_BYTES, from - position + 4096), rest.length), position);
    position -= length;
    const bytes = Buffer.concat([readAt(fd, position, length), rest]);
    let end = bytes.length;
    for (let at = bytes.lastIndexOf(NEWLINE); at >= 0; at = end === 0 ? -1 : bytes.lastIndexOf(NEWLINE, end - 1)) {
      if (at + 1 < end) yield { bytes: bytes.subarray(at + 1, end), start: position + at + 1 };
      end = at;
    }
    rest = bytes.subarray(0, end);
  }
  if (rest.length > 0) yield { bytes: rest, start: 0 };
}
