import { expect, test } from "vitest";
import { lanesOf } from "../../src/dashboard/charts/lanes.js";
import { BOX, layOut } from "../../src/dashboard/charts/layout.js";
import { spendingOf } from "../../src/dashboard/charts/series.js";
import { HOUR, Sandbox } from "../support/sandbox.js";

const MARKUP = '<img src=x> "a" \\N &lt; [b](c) `d`';

function project(): Sandbox {
  const box = new Sandbox();
  box.goal("--private", "customers/**");
  box.write("customers/list.txt", "Hidden name\n");
  box.add(MARKUP, "--id", "constructor", "--check", "true");
  box.add("Release", "--id", "end", "--after", "constructor");
  box.ok(["gate", "ask", "May it ship?", "--blocks", "end"]);
  const evidence = ["--evidence-path", "customers/list.txt", "--note", "Hidden name", "--cost-usd", "1.5"];
  box.ok(["todo", "complete", "constructor", ...evidence], { agent: "a" });
  return box;
}

test("graph gives links in three notations, keeps text as text, and cuts to what matters", () => {
  const box = project();
  expect(box.ok(["graph"]).edges).toEqual([
    { from: "constructor", to: "end", kind: "after" },
    { from: "g1", to: "end", kind: "gate" },
  ]);
  expect(box.run(["graph"]).stdout).toMatch(/✓ constructor +verified.*\n! end +blocked +Release {2}← constructor, g1/s);
  expect(box.run(["graph", "--mermaid"]).stdout).toContain(
    "#60;img src#61;x#62; #34;a#34; #92;N #38;lt#59; #91;b#93;#40;c#41; #96;d#96;",
  );
  expect(box.run(["graph", "--dot"]).stdout).toContain('<img src=x> \\"a\\" \\\\N &amp;lt; [b](c)');
  const all = box.ok(["graph"]).nodes.length;
  expect(box.ok(["graph", "--limit", "2"])).toMatchObject({
    nodes: [{ id: "g1" }, { id: "end" }],
    edges: [{ from: "g1" }],
    remaining: all - 2,
  });
  expect(box.ok(["graph", "--unfinished"]).nodes).toHaveLength(all - 1);
  box.fails(2, "usage", ["graph", "--dot", "--mermaid"]);
});

test("the HTML report stands alone, quotes nothing private, and replaces only a report", () => {
  const box = project();
  box.ok(["quota", "set", "--max-cost-usd", "10"]);
  box.ok(["report", "--html", "out.html"]);
  const html = box.read("out.html").replace(/<script type="module">.*?<\/script>/s, "");
  for (const part of ["chart-edge-gate", "chart-turn-progress", "$1.50 of $10.00", "&lt;img src=x&gt;", "[b](c) `d`"])
    expect(html).toContain(part);
  expect(html).not.toMatch(/<(script|img|link|a)\b| style=|url\(|https?:|NaN|Hidden name/);
  box.passTime(48 * HOUR);
  box.ok(["report", "--html", "out.html", "--since", "1h"]);
  expect(box.read("out.html")).toContain("No agent has taken a turn");
  for (const file of ["customers/list.txt", "customers", "missing/out.html", ".loopx/out.html", "-", ""])
    box.fails(2, "usage", ["report", "--html", file]);
  expect(box.read("customers/list.txt")).toBe("Hidden name\n");
});

test("spend lapses from a window, and a lifetime budget counts turns that are not drawn", () => {
  const turns = [0, 0.5, 2].map((hours) => ({
    endedAt: hours * HOUR,
    slots: 1,
    costUsd: hours === 0 ? undefined : 2,
  }));
  const quota = { window_seconds: 3600, allowed_slots: 5, spent_slots: 1, max_cost_usd: 20, spent_cost_usd: 10 };
  const series = spendingOf(turns as never, quota as never)?.series ?? [];
  expect(series.map(({ title, points, unknown }) => [title, points.map(([, amount]) => amount), unknown])).toEqual([
    ["Turns in the last 1h", [1, 2, 1, 0, 1], 0],
    ["Cost in all", [8, 10], 1],
  ]);
});

test("the figures of 100,000 turns are whole, and what is sent to draw them stays small", () => {
  const turns = Array.from({ length: 100_000 }, (_, n) => {
    const times = { claimedAt: n * 1000, endedAt: n * 1000 + 500 };
    return { id: `u${n}`, agent: "a", ...times, slots: 1, costUsd: 0.25, progress: n % 4 === 0 };
  });
  const spending = spendingOf(turns as never, { window_seconds: 3600 } as never);
  const timeline = lanesOf(turns as never);
  expect(spending).toMatchObject({ turns: 100_000, cost_usd: 25_000, series: [{ used: 100_000 }, { used: 25_000 }] });
  expect(spending?.series[1]?.points.at(-1)?.[1]).toBe(25_000);
  expect(timeline.lanes).toMatchObject([{ turns: 100_000, turns_with_progress: 25_000 }]);
  expect(JSON.stringify([spending, timeline]).length).toBeLessThan(60_000);
});

test("an arrow that passes a box goes round it, inside the drawing", () => {
  const links = ["ab", "ac", "bd", "cd", "ad", "gd"].map(([from = "", to = ""]) => ({
    from,
    to,
    kind: "after" as const,
  }));
  for (const edges of [links, links.toReversed()]) {
    const { top, height, arrows, corners } = layOut(edges);
    const path = arrows.find(({ from, to }) => from + to === "ad")?.path ?? "";
    const lane = Number(/C\S+ \S+ [\d.]+,(-?[\d.]+)/.exec(path)?.[1]);
    expect(lane).toBeGreaterThan(top);
    expect(lane).toBeLessThan(top + height);
    for (const id of "bcg")
      expect(Math.abs(lane - (corners.get(id)?.y ?? 0) - BOX.height / 2)).toBeGreaterThan(BOX.height / 2);
  }
});
