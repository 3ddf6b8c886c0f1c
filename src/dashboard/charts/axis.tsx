// Time runs from 0 to 100, drawn as a percentage, so a chart fits any width and its text keeps its size.
// Times are in the zone of whoever draws the chart, which its caption names.
import { type ScaleTime, scaleTime } from "d3-scale";
import type { VNode } from "preact";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../kernel/limits.js";
import { percent } from "./labels.js";

export type TimeScale = ScaleTime<number, number>;

export function timeScale(first: number, last: number): TimeScale {
  const margin = Math.max((last - first) * 0.03, 2 * SECOND_MS);
  return scaleTime([first - margin, last + margin], [0, 100]);
}

const written = (at: number | Date, pattern: string): string => scaleTime().tickFormat(0, pattern)(new Date(at));

const ZONE = new Intl.DateTimeFormat("en-US", { timeZoneName: "short" });
const zoneAt = (at: number): string => ZONE.formatToParts(at).find(({ type }) => type === "timeZoneName")?.value ?? "";

export const momentOf = (at: number): string => `${written(at, "%Y-%m-%d %H:%M")} ${zoneAt(at)}`;

export function TimeAxis({ scale }: { scale: TimeScale }): VNode {
  const [first, last] = scale.domain() as [Date, Date];
  const span = Number(last) - Number(first);
  const label = (tick: Date): string => {
    if (span > 200 * DAY_MS) return written(tick, "%Y-%m");
    if (written(tick, "%H:%M:%S") === "00:00:00") return written(tick, "%b %-d");
    return written(tick, span < 5 * MINUTE_MS ? "%H:%M:%S" : "%H:%M");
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
  const [from, to] = [momentOf(first), momentOf(last)];
  if (from === to) return from;
  // The clocks may have changed in between.
  if (zoneAt(first) !== zoneAt(last)) return `${from} to ${to}`;
  return `${from.slice(0, 16)} to ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to}`;
}
