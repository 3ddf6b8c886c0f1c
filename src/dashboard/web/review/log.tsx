import type { JSX } from "preact";
import type { TurnView } from "../../../operations/views/turn.js";
import type { TurnLog } from "../../../runner/logs.js";
import { address } from "../client.js";
import { useLoaded } from "../live.js";
import { usePage } from "../page.js";
import { Output } from "../parts.js";
import { Fold } from "./fold.js";

function Text({ turn }: { turn: TurnView }): JSX.Element {
  const { scope, tick } = usePage();
  const url = address("log", { project: scope.project, id: turn.id });
  const { data, failure } = useLoaded<TurnLog>(url, turn.status === "open" ? tick : 0);
  if (data?.output) return <Output text={data.output} failed={false} />;
  return <p class="muted">{failure?.message ?? (data ? "The worker printed nothing." : "Loading…")}</p>;
}

/** What a turn's worker printed. Only a worker that loopx started has a log. */
export function WorkerLog({ turn }: { turn: TurnView }): JSX.Element | null {
  if (!turn.launched) return null;
  return (
    <Fold title={`Worker's log of ${turn.id}`}>
      <Text turn={turn} />
    </Fold>
  );
}
