import { scaleLinear } from "d3-scale";
import type { VNode } from "preact";
import { count } from "../../kernel/words.js";
import { atLeast, dollars, whole } from "../format.js";
import { periodOf, TimeAxis, type TimeScale, timeScale } from "./axis.js";
import type { Series, Spending } from "./series.js";

const HEIGHT = 110;

function Panel({ series, scale }: { series: Series; scale: TimeScale }): VNode {
  const { title, points, peak, used, limit, unknown, unit } = series;
  const format = unit === "dollars" ? dollars : whole;
  const top = limit ?? peak;
  const y = scaleLinear([0, Math.max(peak, top) || 1], [HEIGHT, 20]);
  const steps = points.map(([at, amount]) => [scale(at).toFixed(1), y(amount).toFixed(1)]);
  const line = `M${steps[0]?.[0]},${HEIGHT}${steps.map(([x, level]) => `H${x}V${level}`).join("")}H100`;
  const amount = `${atLeast(format(used), unknown)}${limit === null ? "" : ` of ${format(limit)}`}`;
  const spent = limit !== null && used >= limit;
  return (
    <div class={`chart-panel chart-${spent ? "bad" : "accent"}`}>
      <p class="chart-head">
        <span>{title}</span> <b>{spent ? `${amount}, used up` : amount}</b>
      </p>
      <svg width="100%" height={HEIGHT} role="img" aria-label={`${title}, over time: ${amount}`}>
        <svg viewBox={`0 0 100 ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
          <path class="chart-area" d={`${line}V${HEIGHT}Z`} />
          <path class="chart-line" d={line} />
        </svg>
        <line class={limit === null ? "chart-grid" : "chart-budget"} x2="100%" y1={y(top)} y2={y(top)} />
        <text class="chart-id" y={y(top) - 6}>
          {limit === null ? `${format(top)}, no budget` : `budget ${format(top)}`}
        </text>
      </svg>
      <TimeAxis scale={scale} />
      {unknown > 0 && <p class="chart-note">{count(unknown, "turn")} did not report this.</p>}
    </div>
  );
}

export function Spend({ goal_id, turns, cost_usd, turns_without_cost, first, last, series }: Spending): VNode {
  const scale = timeScale(first, last);
  const cost = cost_usd === null ? "" : `${atLeast(dollars(cost_usd), turns_without_cost)} in `;
  return (
    <figure class="chart" aria-label={`Spend of ${goal_id}`}>
      <div class="chart-panels">
        {series.map((one) => (
          <Panel key={one.title} series={one} scale={scale} />
        ))}
      </div>
      <figcaption class="chart-note">{`${cost}${count(turns, "turn")}, ${periodOf(first, last)}`}</figcaption>
    </figure>
  );
}
