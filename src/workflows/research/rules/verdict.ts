// Whether a candidate beat its baseline. It goes by ranks and medians, so one slow run on a busy machine decides nothing.
import { median } from "simple-statistics";
import type { Metric, Protocol, Reading, Samples, Verdict } from "./model.js";

const GAIN_LEVEL = 0.01;
/**
 * The significance level for a guard metric. It is looser than `GAIN_LEVEL`, since missing a harm costs more than
 * missing a gain.
 */
const HARM_LEVEL = 0.05;
/**
 * With fewer runs than this, a candidate cannot reach `GAIN_LEVEL` even if all of its runs beat all of the baseline's.
 */
export const MIN_REPEATS = 5;
export const MAX_REPEATS = 50;

/** Mann-Whitney's exact one-sided test: how often chance alone puts `low` this far below `high`. A tie counts half. */
export function chanceOfLower(low: number[], high: number[]): number {
  const inversions = low.flatMap((a) => high.map((b): number => (a > b ? 1 : a === b ? 0.5 : 0)));
  const most = Math.ceil(inversions.reduce((sum, inversion) => sum + inversion, 0));
  // An inversion is a pair in which the value from `low` is the greater. orders[j][u] counts the orderings of the low
  // values so far and j high values that have u inversions.
  const orders = Array.from({ length: high.length + 1 }, () =>
    Array.from({ length: most + 1 }, (_, u): number => (u ? 0 : 1)),
  );
  let total = 1;
  for (let i = 1; i <= low.length; i++) {
    total *= (high.length + i) / i;
    for (let j = 1; j <= high.length; j++) {
      const [fewerLow, fewerHigh] = [orders[j] as number[], orders[j - 1] as number[]];
      orders[j] = fewerHigh.map((ways, u) => ways + (fewerLow[u - j] ?? 0));
    }
  }
  return Math.min(1, (orders.at(-1) as number[]).reduce((sum, ways) => sum + ways, 0) / total);
}

interface Comparison {
  baseline: number;
  candidate: number;
  /**
   * The gain as a fraction of the baseline. It is above 0 when the candidate is better, and infinite when the baseline
   * is 0.
   */
  gain: number;
  chance: number;
  harmed: boolean;
}

export function compare({ name, better }: Metric, samples: Samples): Comparison {
  const sign = better === "lower" ? 1 : -1;
  const costs = (readings: Reading[]): number[] => readings.map((reading) => sign * (reading[name] as number));
  const [before, after] = [costs(samples.baseline), costs(samples.candidate)];
  const saved = median(before) - median(after);
  // A metric that never varies, such as a count of wrong answers, has no noise to excuse a bad run.
  const slipped = new Set(before).size === 1 && Math.max(...after) > Math.max(...before);
  return {
    baseline: sign * median(before),
    candidate: sign * median(after),
    gain: saved === 0 ? 0 : saved / Math.abs(median(before)),
    chance: chanceOfLower(after, before),
    harmed: slipped || chanceOfLower(before, after) <= HARM_LEVEL,
  };
}

export const figure = (value: number): string => String(Number(value.toPrecision(4)));

export function judge({ metric, guards, minGain }: Protocol, samples: Samples): Verdict {
  const no = (reason: Verdict["reason"], summary: string): Verdict => ({ passed: false, reason, summary });
  if (samples.failure !== undefined) return no("evaluator_failed", `the evaluator ${samples.failure}`);
  const move = (name: string, { baseline, candidate }: Comparison): string =>
    `${name} ${figure(baseline)} → ${figure(candidate)}`;
  const main = compare(metric, samples);
  const moved = move(metric.name, main);
  for (const guard of guards) {
    const held = compare(guard, samples);
    if (!held.harmed) continue;
    const how = held.gain < 0 ? move(guard.name, held) : `${guard.name}, in some runs`;
    return no("guard_worse", `${moved}, but a guard got worse: ${how}`);
  }
  if (main.chance > GAIN_LEVEL) return no("within_noise", `${moved}: no gain beyond the noise`);
  if (main.gain < minGain) return no("below_min_gain", `${moved}: a gain of under ${figure(minGain * 100)}%`);
  return { passed: true, reason: "gain", summary: `${moved}, beyond the noise (p = ${main.chance.toPrecision(1)})` };
}

/** The metrics on the last line of an evaluator's output, or what is wrong with that line. */
export function readingOf({ metric, guards }: Protocol, stdout: string): Reading | string {
  let printed: Record<string, unknown> | null;
  try {
    printed = JSON.parse(stdout.trimEnd().split("\n").at(-1) as string);
  } catch {
    return "did not end its output with a line of JSON";
  }
  const names = [metric, ...guards].map(({ name }) => name);
  const missing = names.find((name) => !Number.isFinite(printed?.[name]));
  if (missing !== undefined) return `printed no number for "${missing}"`;
  return Object.fromEntries(names.map((name) => [name, printed?.[name] as number]));
}
