import type { JSX } from "preact";
import type { StudyView } from "../api.js";
import { MetricChart, STATUS_TONES } from "../charts/metric.js";
import { Badge, Section } from "./parts.js";

function Study({ study }: { study: StudyView }): JSX.Element {
  const { goal_id, experiments, max_experiments, stopped, hypotheses } = study;
  return (
    <div class="panel stack">
      <h3>
        {goal_id}{" "}
        <span class="muted">{`${experiments} of ${max_experiments} experiments${stopped ? `, stopped on its ${stopped}` : ""}`}</span>
      </h3>
      <MetricChart study={study} />
      {[...hypotheses].reverse().map(({ id, status, text, outcome, proposed_by, parent }) => (
        <div key={id}>
          <p>
            <span class="id">{id}</span> <Badge tone={STATUS_TONES[status]}>{status}</Badge> {text}
          </p>
          <p class="muted">{`By ${proposed_by}${parent ? `, on top of ${parent}` : ""}${outcome ? `: ${outcome}` : ""}`}</p>
        </div>
      ))}
    </div>
  );
}

export function Research({ studies = [] }: { studies?: StudyView[] }): JSX.Element | null {
  if (studies.length === 0) return null;
  return (
    <Section id="research" title="Research">
      <div class="stack">
        {studies.map((study) => (
          <Study key={study.goal_id} study={study} />
        ))}
      </div>
    </Section>
  );
}
