import fc from "fast-check";
import { expect, test } from "vitest";
import { count, dollars } from "../../src/operations/core/input.js";
import { type Job, resultOf } from "../../src/runner/worker.js";

test("every whole number is read as itself", () => {
  const itself = fc.property(fc.maxSafeNat(), (n) => count().parse(n) === n && count().parse(String(n)) === n);
  fc.assert(itself, { seed: 1, numRuns: 2000 });
});

test("suffixes and decimals are exact", () => {
  expect(["1.1k", "8.2M", "4.35k", "2.k"].map((text) => count().parse(text))).toEqual([1100, 8_200_000, 4350, 2000]);
  expect([0.1 + 0.2, "$.07", 1e-7].map((amount) => dollars().parse(amount))).toEqual([0.3, 0.07, 0]);
});

test("a rate limit stays one, whenever it resets", async () => {
  for (let step = 0; step < 500; step++) {
    const limited = { outcome: "rate_limited", resetAt: 1_795_644_046_000 + step * 1001 } as const;
    expect(await resultOf(async () => limited, {} as Job)).toMatchObject(limited);
  }
});
