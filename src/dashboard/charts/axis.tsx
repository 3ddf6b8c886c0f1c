// Time runs from 0 to 100, drawn as a percentage, so a chart fits any width and its text keeps its size.
import { type ScaleTime, scaleUtc } from "d3-scale";
import type { VNode } from "preact";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../kernel/limits.js";
import { percent } from "./labels.js";

export type TimeScale = ScaleTime<number, number>;

export function timeScale(first: number, last: number): TimeScale {
  const margin = Math.max((last - first) * 0.03, 2 * SECOND_MS);
  return scaleUtc([first - margin, last + margin], [0, 100]);
}

export const minuteOf = (at: number | Date): string => new Date(at).toISOString().slice(0, 16).replace("T", " ");

export function TimeAxis({ scale }: { scale: TimeScale }): VNode {
  const [first, last] = scale.domain() as [Date, Date];
  const span = Number(last) - Number(first);
  const label = (tick: Date): string => {
    if (span > 200 * DAY_MS) return tick.toISOString().slice(0, 7);
    if (Number(tick) % DAY_MS === 0) return scale.tickFormat(0, "%b %-d")(tick);
    return tick.toISOString().slice(11, span < 5 * MINUTE_MS ? 19 : 16);
  };
  const ticks = scale.ticks(4).filter((tick) => scale(tick) > 7 && scale(tick) < 93);
  return (
    <svg class="chart-axis" width="100%" height="22" aria-hidden="true">
      <line x2="100%" y1="0.5" y2="0.5" />
      {ticks.map((tick) => (
        <svg key={Number(tick)} x={percent(scale(tick))} aria-hidden="true">
          <line y2="4" />
          <text y="17">{label(tick)}</text>
        </svg>
      ))}
    </svg>
  );
}

export function periodOf(first: number, last: number): string {
  const [from, to] = [minuteOf(first), minuteOf(last)];
  if (from === to) return `${from} UTC`;
  return `${from} to ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to} UTC`;
}
