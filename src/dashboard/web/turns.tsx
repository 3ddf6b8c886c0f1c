import type { JSX } from "preact";
import { listed } from "../../kernel/words.js";
import type { EvidenceView, TurnView } from "../../operations/views/turn.js";
import { testsInWords } from "../../operations/views/turn.js";
import { compact, dollars, spaced } from "../format.js";
import { Badge, Fact, Output, When } from "./parts.js";
import { WorkerLog } from "./review/log.js";

function Evidence({ evidence }: { evidence: EvidenceView }): JSX.Element {
  const { check, changed_files: files, changed_count: total } = evidence;
  return (
    <>
      <Fact name="Changed">
        {total === 0
          ? "No files"
          : files.join(", ") + (total > files.length ? ` and ${total - files.length} more` : "")}
      </Fact>
      <Fact name="Tests changed">{listed(evidence.tests_changed)}</Fact>
      <Fact name="Check's files">{listed(evidence.check_files_changed)}</Fact>
      <Fact name="Evidence">
        {[evidence.text, ...evidence.files.map(({ path }) => path)].filter(Boolean).join("\n")}
      </Fact>
      {check && (
        <Fact name="Check">
          <Badge tone={check.passed ? "good" : "bad"}>{spaced(check.outcome)}</Badge> <code>{check.command}</code>
          {(check.passed || check.tests) && ` (${testsInWords(check.tests)})`}
          {!check.passed && check.summary && <Output text={check.summary} />}
        </Fact>
      )}
    </>
  );
}

function Outcome({ turn }: { turn: TurnView }): JSX.Element {
  if (turn.status === "open") return <Badge tone="accent">running</Badge>;
  if (turn.status !== "written_back") return <Badge>{turn.status}</Badge>;
  return turn.progress ? <Badge tone="good">progress</Badge> : <Badge tone="warn">no progress</Badge>;
}

export function Turns({ turns }: { turns: TurnView[] }): JSX.Element {
  return (
    <ol class="turns">
      {turns.map((turn) => (
        <li key={turn.id}>
          <p class="row">
            <strong>{turn.agent_id}</strong>
            <Outcome turn={turn} />
            <span class="muted small">
              <When time={turn.ended_at ?? turn.claimed_at} />
              {turn.tokens !== null && ` · ${compact(turn.tokens)} tokens`}
              {turn.cost_usd !== null && ` · ${dollars(turn.cost_usd)}`}
            </span>
          </p>
          <dl class="facts">
            <Fact name="Handoff">{turn.note}</Fact>
            {turn.evidence && <Evidence evidence={turn.evidence} />}
          </dl>
          <WorkerLog turn={turn} />
        </li>
      ))}
    </ol>
  );
}
