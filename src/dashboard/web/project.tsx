import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Activity, Overview } from "../api.js";
import { Board } from "./board.js";
import { Charts } from "./charts.js";
import { address } from "./client.js";
import { Goals } from "./goals.js";
import { useDelayed, useLoaded } from "./live.js";
import { Effects, Monitors } from "./outside.js";
import { type Page, PageContext } from "./page.js";
import { Problem } from "./parts.js";
import { Questions } from "./questions.js";
import { Research } from "./research.js";
import { ReviewDialog } from "./review/review.js";
import { RunningTurns } from "./running.js";
import { Summary } from "./summary.js";
import { TodoDialog } from "./todo-dialog.js";

const PAINTING_MS = 50;

interface Props {
  overview: Overview;
  page: Omit<Page, "openTodo" | "project" | "readOnly" | "stopped">;
  limit?: number;
  onNeed(cards: number): void;
}

/** The browser gives the focus back to what opened a dialog. There is no such thing after a link, or if its card moved. */
function useFocusAfter(todo: string | undefined): void {
  useEffect(() => {
    if (todo === undefined) return;
    return () => {
      if (document.activeElement !== document.body) return;
      const card = document.querySelector<HTMLElement>(`.card[data-todo="${CSS.escape(todo)}"]`);
      (card ?? document.getElementById("board"))?.focus();
    };
  }, [todo]);
}

/** Mounted once the overview is here, so the slower reads never delay the first screen. */
export function Project({ overview, page, limit, onNeed }: Props): JSX.Element {
  // This read starts a process, which would take a core from the browser while it paints.
  const source = useDelayed(true, PAINTING_MS) ? address("activity", { ...page.scope, limit }) : undefined;
  const { data: activity, failure } = useLoaded<Activity>(source, page.tick);
  const opened = page.place.todo;
  useFocusAfter(opened);
  const openTodo = (todo?: string): void => page.go({ ...page.place, todo });
  const goals = overview.goals.filter(({ id }) => (page.scope.goal ?? id) === id);
  if (goals.length === 0)
    return (
      <div class="welcome stack">
        <h2>No goal yet</h2>
        <p class="muted">Start one in this project, and it appears here at once.</p>
        <p>
          <code>loopx start-goal --goal-text "What you want done"</code>
        </p>
      </div>
    );
  // Goals that have ended count in the totals, and get their own panels when picked.
  const going = goals.filter(({ ended_at }) => ended_at === null);
  const detailed = going.length > 0 ? going : goals.slice(-1);
  return (
    <PageContext.Provider
      value={{ ...page, project: overview.project, readOnly: overview.read_only, stopped: overview.stopped, openTodo }}
    >
      {overview.read_only && (
        <p class="muted">
          This page is read-only because an agent started it. To reply or change anything, run{" "}
          <code>loopx dashboard</code> in your own terminal.
        </p>
      )}
      <Summary overview={{ ...overview, goals }} charts={activity?.charts} />
      <Questions overview={{ ...overview, goals }} />
      {overview.open_turns.length + overview.running.length > 0 && <RunningTurns overview={overview} />}
      <Goals goals={detailed} ended={goals.length - detailed.length} delivered={activity?.delivered} />
      <Problem failure={failure?.code === "unreachable" ? undefined : failure} />
      <Research studies={activity?.studies.filter(({ goal_id }) => detailed.some(({ id }) => id === goal_id))} />
      <Board columns={overview.columns} done={activity?.done} limit={limit} onNeed={onNeed} />
      <Charts charts={activity?.charts} />
      <div class="pair">
        <Monitors monitors={overview.monitors} />
        <Effects effects={activity?.effects} />
      </div>
      {page.place.review !== undefined ? (
        <ReviewDialog goal={page.place.review} />
      ) : (
        opened !== undefined && <TodoDialog key={opened} id={opened} onClose={() => openTodo(undefined)} />
      )}
    </PageContext.Provider>
  );
}
