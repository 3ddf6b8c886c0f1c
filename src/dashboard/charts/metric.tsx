import { scaleLinear } from "d3-scale";
import type { VNode } from "preact";
import type { StudyView } from "../api.js";
import { periodOf, TimeAxis, timeScale } from "./axis.js";
import { percent } from "./labels.js";

const HEIGHT = 170;
/** With more points than this the labels would overlap, so only the points on the baseline's line are labelled. */
const NAMED_POINTS = 8;

export const STATUS_TONES = {
  baseline: "plain",
  proposed: "plain",
  passed: "accent",
  promoted: "good",
  rejected: "bad",
} as const;

/** A dot for each experiment, and a line for the baseline, which only a promotion moves. */
export function MetricChart({ study: { series, metric } }: { study: StudyView }): VNode {
  const times = series.map(({ at }) => Date.parse(at));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const scale = timeScale(first, last);
  const values = series.map(({ value }) => value);
  const y = scaleLinear([Math.min(0, ...values), Math.max(0, ...values) || 1], [HEIGHT - 8, 22]).nice(3);
  const points = series.map((point) => ({
    ...point,
    x: scale(Date.parse(point.at)),
    shown: Number(point.value.toPrecision(4)),
    isKept: point.status === "baseline" || point.status === "promoted",
  }));
  const kept = points.filter(({ isKept }) => isKept);
  const line = kept.map(({ x, value }, i) => (i === 0 ? `M${x},${y(value)}` : `H${x}V${y(value)}`)).join("");
  const trend = `over time (${metric.better} is better)`;
  const change = kept.length > 1 ? `${kept[0]?.shown} → ${kept.at(-1)?.shown}` : `${kept[0]?.shown}`;
  return (
    <figure class="chart chart-good">
      <p class="chart-head">
        <span>
          <bdi>{metric.name}</bdi> {trend}
        </span>{" "}
        <b>{change}</b>
      </p>
      <svg width="100%" height={HEIGHT} role="img" aria-label={`${metric.name} ${trend}: ${change}`}>
        {y.ticks(3).map((tick) => (
          <g key={tick}>
            <line class="chart-grid" x2="100%" y1={y(tick)} y2={y(tick)} />
            <text class="chart-id" y={y(tick) - 4}>
              {y.tickFormat(3)(tick)}
            </text>
          </g>
        ))}
        <svg viewBox={`0 0 100 ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
          <path class="chart-line" d={`${line}H100`} />
        </svg>
        {points.map(({ id, x, value, shown, status, isKept }) => (
          <g key={id} class={`chart-${STATUS_TONES[status]}`}>
            <title>{`${id}: ${shown}, ${status}`}</title>
            <circle
              cx={percent(x)}
              cy={y(value)}
              r="5"
              fill={isKept ? "var(--tone)" : "var(--surface)"}
              stroke="var(--tone)"
              stroke-width="2"
            />
            {(isKept || points.length <= NAMED_POINTS) && (
              <text class="chart-state" x={percent(x)} dx="6" y={y(value) - 8}>
                {id}
              </text>
            )}
          </g>
        ))}
      </svg>
      <TimeAxis scale={scale} />
      <figcaption class="chart-note">{`The line is the baseline; a ring was not promoted. ${periodOf(first, last)}`}</figcaption>
    </figure>
  );
}
