import type { JSX } from "preact";
import type { Overview, ProjectList } from "../api.js";
import type { Scope } from "./client.js";
import { Badge } from "./parts.js";
import { Pickers } from "./pickers.js";

interface Props {
  overview?: Overview;
  listed?: ProjectList;
  scope: Scope;
  connected: boolean;
  onScope(scope: Scope): void;
}

export function Header({ overview, listed, scope, connected, onScope }: Props): JSX.Element {
  return (
    <header>
      <h1>
        <span class="logo" />
        loopx
      </h1>
      <Pickers overview={overview} listed={listed} scope={scope} onScope={onScope} />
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
