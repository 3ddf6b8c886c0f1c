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
  // A project that cannot be read has no overview, and the picker must still lead back.
  const projects = useRef<Overview["projects"]>([]);
  if (overview) projects.current = overview.projects;
  const goals = overview?.goals ?? [];
  const root = scope.project ?? overview?.project;
  return (
    <header>
      <h1>
        <span class="logo" />
        loopx
      </h1>
      {projects.current.length > 1 ? (
        <select aria-label="Project" value={root} onChange={(event) => onScope({ project: event.currentTarget.value })}>
          {projects.current.map((project) => (
            <option key={project.root} value={project.root} title={project.root}>
              {project.name}
            </option>
          ))}
        </select>
      ) : (
        <span class="muted">{projects.current[0]?.name}</span>
      )}
      {(goals.length > 1 || scope.goal !== undefined) && (
        <select
          aria-label="Goal"
          value={scope.goal ?? ""}
          onChange={(event) => onScope({ ...scope, goal: event.currentTarget.value || undefined })}
        >
          <option value="">All goals</option>
          {goals.map((goal) => (
            <option key={goal.id} value={goal.id}>
              {brief(goal.objective, 50)}
              {goal.status !== "active" && ` (${goal.status})`}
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
