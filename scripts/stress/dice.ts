// Choices that follow from a seed. Which process runs when is still up to the system.
import { sha256 } from "../../src/system/digest.js";

export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  /** From 0 up to, but without, 1. */
  fraction(): number {
    return Number.parseInt(sha256(`${this.seed}/${this.throws++}`).slice(0, 8), 16) / 2 ** 32;
  }

  between(from: number, below: number): number {
    return from + Math.floor(this.fraction() * (below - from));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length)] as T;
  }

  /** Deals every item once before any comes again, so that even a short run meets them all. */
  deck<T>(items: readonly T[]): () => T {
    let left: T[] = [];
    return () => {
      if (left.length === 0) left = [...items];
      return left.splice(this.between(0, left.length), 1)[0] as T;
    };
  }
}
