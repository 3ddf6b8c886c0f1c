// Choosing the project and the goal. Each choice says how many things wait for a person in it.
import type { JSX } from "preact";
import { brief } from "../../kernel/words.js";
import type { Overview, ProjectList } from "../api.js";
import type { Scope } from "./client.js";

interface Props {
  overview?: Overview;
  listed?: ProjectList;
  scope: Scope;
  onScope(scope: Scope): void;
}

type Waiting = ProjectList["projects"][number]["waiting"];

function asking(waiting: Waiting = []): string {
  if (waiting === null) return "cannot be read";
  const total = waiting.reduce((sum, { count }) => sum + count, 0);
  return total > 0 ? `${total} for you` : "";
}

/** The remark comes first, where a narrow picker does not cut it off. */
function Choice({ value, name, remark }: { value: string; name: string; remark: string }): JSX.Element {
  // An option holds no markup, so Unicode's isolates keep a right-to-left name apart from the remark.
  return (
    <option value={value} title={value} dir={remark ? "ltr" : "auto"}>
      {remark ? `(${remark}) \u2068${name}\u2069` : name}
    </option>
  );
}

export function Pickers({ overview, listed, scope, onScope }: Props): JSX.Element {
  const projects = listed?.projects ?? overview?.projects ?? [];
  const waitingIn = (root?: string): Waiting | undefined =>
    listed?.projects.find((project) => project.root === root)?.waiting;
  const root = scope.project ?? projects[0]?.root;
  const isGone = projects.length > 0 && !projects.some((project) => project.root === root);
  const goals = overview?.goals ?? [];
  const waiting = waitingIn(root) ?? [];
  return (
    <>
      {projects.length > 1 || isGone ? (
        <select
          aria-label="Project"
          value={isGone ? "" : root}
          onChange={(event) => onScope({ project: event.currentTarget.value })}
        >
          {isGone && (
            <option value="" disabled>
              Choose a project
            </option>
          )}
          {projects.map(({ root, name }) => (
            <Choice key={root} value={root} name={name} remark={asking(waitingIn(root))} />
          ))}
        </select>
      ) : (
        <bdi class="muted">{projects[0]?.name}</bdi>
      )}
      {overview && (goals.length > 1 || scope.goal !== undefined) && (
        <select
          aria-label="Goal"
          value={scope.goal ?? ""}
          onChange={(event) => onScope({ ...scope, goal: event.currentTarget.value || undefined })}
        >
          <option value="">All goals</option>
          {goals.map(({ id, objective, status }) => {
            const remarks = [asking(waiting.filter(({ goal_id }) => goal_id === id)), status !== "active" && status];
            return (
              <Choice key={id} value={id} name={brief(objective, 50)} remark={remarks.filter(Boolean).join(", ")} />
            );
          })}
        </select>
      )}
    </>
  );
}
