import { expect, test } from "vitest";
import type { Protocol } from "../../src/workflows/research/rules/model.js";
import { chanceOfLower, judge, readingOf } from "../../src/workflows/research/rules/verdict.js";

const protocol = {
  metric: { name: "ms", better: "lower" },
  guards: [{ name: "recall", better: "higher" }],
  minGain: 0.01,
} as Protocol;
const STEADY = [100, 100, 100, 100, 100];
const side = (times: number[], recall: number[] = []) => times.map((ms, i) => ({ ms, recall: recall[i] ?? 1 }));

test("over all 252 orders of five against five, the chance is the share that is as extreme", () => {
  const ranks = [...Array(10).keys()];
  const splits = [...Array(1024).keys()]
    .map((bits) => [ranks.filter((i) => bits & (1 << i)), ranks.filter((i) => !(bits & (1 << i)))] as const)
    .filter(([low]) => low.length === 5);
  const sum = (values: number[]) => values.reduce((a, b) => a + b);
  for (const [low, high] of splits)
    expect(chanceOfLower(low, high)).toBeCloseTo(splits.filter(([other]) => sum(other) <= sum(low)).length / 252, 9);
});

test.each([
  ["gain", side([100, 101, 99, 900, 98]), side([50, 52, 49, 51, 80])],
  ["within_noise", side([100, 120, 80, 110, 90]), side([95, 85, 105, 75, 115])],
  ["within_noise", side(STEADY), side(STEADY)],
  ["below_min_gain", side(STEADY), side([99.5, 99.5, 99.5, 99.5, 99.5])],
  ["guard_worse", side(STEADY), side([1, 1, 1, 1, 1], [1, 1, 0.99])],
  ["gain", side(STEADY, [0.8, 0.9, 0.7, 0.85, 0.75]), side([1, 1, 1, 1, 1], [0.79, 0.91, 0.69, 0.86, 0.74])],
])("case %# is %s", (reason, baseline, candidate) => {
  expect(judge(protocol, { baseline, candidate }).reason).toBe(reason);
});

test.each(["", "null", "done", '{"ms":"1","recall":1}', '{"ms":1e999,"recall":1}'])("%j is no reading", (stdout) => {
  expect(readingOf(protocol, stdout)).toBeTypeOf("string");
});
