// Output that waits for its reader. Another thread writes it, so a full pipe or a stopped terminal holds up no timer.
import { write } from "node:fs";

/** Past this, the oldest text that may be dropped makes room for the newest. */
const MAX_BYTES = 16 * 1024 * 1024;
const RETRY_MS = 5;

interface Piece {
  fd: number;
  bytes: Buffer;
}

/** Pieces are written in order, one at a time. What cannot be written at all is dropped, as its reader has gone. */
export class Backlog {
  private readonly waiting: Piece[] = [];
  private size = 0;
  private skipped = 0;
  /** Set while anything is unwritten, and settles when nothing is. */
  busy: Promise<void> | undefined;

  add(fd: number, bytes: Buffer, mayDrop: boolean): void {
    this.waiting.push({ fd, bytes });
    this.size += bytes.length;
    while (mayDrop && this.size > MAX_BYTES && this.waiting.length > 1 && this.waiting[0]?.fd === fd)
      this.skipped += this.take()?.bytes.length ?? 0;
    this.busy ??= this.writeAll();
  }

  private take(): Piece | undefined {
    const piece = this.waiting.shift();
    this.size -= piece?.bytes.length ?? 0;
    return piece;
  }

  private async writeAll(): Promise<void> {
    for (let piece = this.take(); piece; piece = this.take()) {
      const gap = this.skipped;
      this.skipped = 0;
      if (gap > 0) await writeWhole(piece.fd, Buffer.from(`\n[${gap} bytes were left out while nobody read them]\n`));
      await writeWhole(piece.fd, piece.bytes);
    }
    this.busy = undefined;
  }
}

function writeWhole(fd: number, bytes: Buffer): Promise<void> {
  return new Promise((done) => {
    const from = (offset: number): void =>
      write(fd, bytes, offset, bytes.length - offset, null, (error, written) => {
        if (error?.code === "EAGAIN") setTimeout(from, RETRY_MS, offset);
        else if (error || offset + written >= bytes.length) done();
        else from(offset + written);
      });
    from(0);
  });
}
