// The HTML report. Its text is the Markdown report's, so the two cannot disagree.
import MarkdownIt from "markdown-it";
import type { ComponentChildren, VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { brief } from "../../kernel/words.js";
import type { ChartedReport } from "../../operations/report/charted.js";
import { totalOf } from "../../operations/report/render.js";
import chartStyles from "../charts/charts.css" with { type: "text" };
import { Graph } from "../charts/graph.js";
import { lanesOf } from "../charts/lanes.js";
import { spendingOf } from "../charts/series.js";
import { Spend } from "../charts/spend.js";
import { Timeline } from "../charts/timeline.js";
import reportStyles from "./report.css" with { type: "text" };

/** How every report begins, which tells one from a file that must not be replaced. */
export const OPENING = "<!doctype html><!-- loopx report -->";

function Card({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="card">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function Figures({ report }: Pick<ChartedReport, "report">): VNode {
  const figures = [
    ["Waiting on a person", totalOf(report.questions), "warn"],
    ["Verified", totalOf(report.verified), "good"],
    ["Unverified", totalOf(report.unverified), totalOf(report.doubts) > 0 ? "warn" : "plain"],
    ["Unfinished", totalOf(report.unfinished), "plain"],
    ["Turns", report.cost.turns, "plain"],
  ] as const;
  return (
    <dl class="figures">
      {figures.map(([name, value, tone]) => (
        <div key={name} class={`card ${value > 0 ? tone : "plain"}`}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Body({ report, graph, turns }: ChartedReport): VNode {
  // With these rules alone, no text can become a link, an image or raw HTML.
  const markdown = new MarkdownIt("zero").enable([
    "heading",
    "list",
    "table",
    "backticks",
    "emphasis",
    "escape",
    "entity",
  ]);
  const prose = (source: string, kind: string): VNode => (
    <div class={kind} dangerouslySetInnerHTML={{ __html: markdown.render(source) }} />
  );
  const [top = "", ...sections] = report.markdown.split(/^(?=## )/m);
  const [, period = ""] = top.split("\n\n");
  const lead = [report.doubts, report.questions, report.goals].filter((list) => totalOf(list) > 0).length;
  const spenders = report.goals.items.flatMap(({ quota }) => spendingOf(turns, quota) ?? []);
  return (
    <main>
      <header>
        <p class="brand">loopx report</p>
        <h1>{titleOf(report)}</h1>
        {prose(period, "period")}
      </header>
      <Figures report={report} />
      {sections.slice(0, lead).map((section) => prose(section, "card prose"))}
      <Card title="Work graph">
        <Graph graph={graph} />
      </Card>
      <Card title="Turns">
        <Timeline {...lanesOf(turns)} />
      </Card>
      {spenders.map((spending) => (
        <Card key={spending.goal_id} title={report.goals.items.length > 1 ? `Spend of ${spending.goal_id}` : "Spend"}>
          <Spend {...spending} />
        </Card>
      ))}
      {sections.slice(lead).map((section) => prose(section, "card prose"))}
    </main>
  );
}

function titleOf({ goals }: ChartedReport["report"]): string {
  const [goal] = goals.items;
  return goal && totalOf(goals) === 1 ? brief(goal.objective, 120) : `${totalOf(goals)} goals`;
}

export function htmlOf(charted: ChartedReport): string {
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>{`loopx report: ${titleOf(charted.report)}`}</title>
        <style dangerouslySetInnerHTML={{ __html: reportStyles + chartStyles }} />
      </head>
      <body>
        <Body {...charted} />
      </body>
    </html>
  );
  return `${OPENING}\n${renderToString(page)}\n`;
}
