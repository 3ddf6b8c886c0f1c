import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { brief } from "../../kernel/words.js";
import type { Overview } from "../api.js";
import type { Scope } from "./client.js";
import { Badge } from "./parts.js";

interface Props {
  overview?: Overview;
  scope: Scope;
  connected: boolean;
  onScope(scope: Scope): void;
}

export function Header({ overview, scope, connected, onScope }: Props): JSX.Element {
  // An overview of one goal need not name the others, nor a failed one the projects, and the pickers must lead back.
  const known = useRef<Pick<Overview, "goals" | "projects">>({ goals: [], projects: [] }).current;
  if (overview) known.projects = overview.projects;
  if (overview && (scope.goal === undefined || overview.goals.length > 1)) known.goals = overview.goals;
  const root = scope.project ?? overview?.project;
  return (
    <header>
      <h1>
        <span class="logo" />
        loopx
      </h1>
      {known.projects.length > 1 ? (
        <select aria-label="Project" value={root} onChange={(event) => onScope({ project: event.currentTarget.value })}>
          {known.projects.map((project) => (
            <option key={project.root} value={project.root} title={project.root}>
              {project.name}
            </option>
          ))}
        </select>
      ) : (
        <span class="muted">{known.projects[0]?.name}</span>
      )}
      {(known.goals.length > 1 || scope.goal !== undefined) && (
        <select
          aria-label="Goal"
          value={scope.goal ?? ""}
          onChange={(event) => onScope({ ...scope, goal: event.currentTarget.value || undefined })}
        >
          <option value="">All goals</option>
          {known.goals.map((goal) => (
            <option key={goal.id} value={goal.id}>
              {brief(goal.objective, 50)}
            </option>
          ))}
        </select>
      )}
      {overview && (
        <span class="row end small muted">
          {overview.read_only && <Badge tone="warn">Read-only</Badge>}
          <span class={connected ? "dot good" : "dot bad"} />
          {connected ? "Live" : "Reconnecting…"}
        </span>
      )}
    </header>
  );
}
