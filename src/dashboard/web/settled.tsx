// What stands in place of a gate's buttons, once it was settled elsewhere.
import type { JSX } from "preact";
import type { GateView } from "../../operations/views/gate.js";
import { address } from "./client.js";
import { useLoaded } from "./live.js";
import { usePage } from "./page.js";
import { When } from "./parts.js";

export function Settled({ gateId }: { gateId: string }): JSX.Element {
  const { project, tick } = usePage();
  const { data: gate } = useLoaded<GateView>(address("gate", { project, id: gateId }), tick);
  const said = [gate?.answer, gate?.note].filter(Boolean).join(": ");
  return (
    <p class="reasons prose" role="alert">
      {gate?.decided_at ? (
        <>
          {gateId} was {gate.status} {gate.decided_by && `by ${gate.decided_by} `}
          <When time={gate.decided_at} />
          {said ? `: “${said}”` : "."}
        </>
      ) : (
        `${gateId} was settled elsewhere.`
      )}
    </p>
  );
}
