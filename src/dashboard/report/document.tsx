// The HTML report. Its text is the Markdown report's, so the two cannot disagree.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ComponentChildren, VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { brief } from "../../kernel/words.js";
import type { ChartedReport } from "../../operations/report/charted.js";
import { totalOf } from "../../operations/report/render.js";
import chartStyles from "../charts/charts.css" with { type: "text" };
import { Graph } from "../charts/graph.js";
import { lanesOf } from "../charts/lanes.js";
import { spendingOf } from "../charts/series.js";
import diffStyles from "../web/review/diff.css" with { type: "text" };
import { Changes } from "./changes.js";
import { Local } from "./local.js";
import { Prose } from "./prose.js";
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

function Body({ report, prose, graph, turns, changes }: ChartedReport): VNode {
  const [top = "", ...sections] = prose.split(/^(?=## )/m);
  // The heading and the figures stand in for the first and third paragraphs.
  const [, period, , earlier = ""] = top.split("\n\n");
  const cards = sections.map((section) => <Prose key={section} source={section} kind="card prose" />);
  const lead = [report.doubts, report.questions, report.goals].filter((list) => totalOf(list) > 0).length;
  const spenders = report.goals.items.flatMap(({ quota }) => spendingOf(turns, quota) ?? []);
  return (
    <main>
      <header>
        <p class="brand">loopx report</p>
        <h1 dir="auto">{titleOf(report)}</h1>
        <Prose source={`${period}\n\n${earlier}`} kind="period" />
      </header>
      <Figures report={report} />
      {cards.slice(0, lead)}
      <Card title="Work graph">
        <Graph graph={graph} />
      </Card>
      <Card title="Turns">
        <Local name="Timeline" props={lanesOf(turns)} />
      </Card>
      {spenders.map((spending) => (
        <Card key={spending.goal_id} title={report.goals.items.length > 1 ? `Spend of ${spending.goal_id}` : "Spend"}>
          <Local name="Spend" props={spending} />
        </Card>
      ))}
      {cards.slice(lead)}
      {changes.length > 0 && (
        <Card title="Changes">
          <Changes changes={changes} />
        </Card>
      )}
    </main>
  );
}

function titleOf({ goals }: ChartedReport["report"]): string {
  const [goal] = goals.items;
  return goal && totalOf(goals) === 1 ? brief(goal.objective, 120) : `${totalOf(goals)} goals`;
}

export function htmlOf(charted: ChartedReport): string {
  const script = readFileSync(join(__dirname, "report.js"), "utf8");
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'`;
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content={policy} />
        <title>{`loopx report: ${titleOf(charted.report)}`}</title>
        <style dangerouslySetInnerHTML={{ __html: reportStyles + chartStyles + diffStyles }} />
      </head>
      <body>
        <Body {...charted} />
        <script type="module" dangerouslySetInnerHTML={{ __html: script }} />
      </body>
    </html>
  );
  return `${OPENING}\n${renderToString(page)}\n`;
}
