// The parts of a report that show a time. Each is drawn when the report is written, and again by reader.ts in the
// zone of whoever reads it. Where no script runs, the first drawing stands, and names its zone.
import { type ComponentProps, type ComponentType, h, type VNode } from "preact";
import { momentOf } from "../charts/axis.js";
import { Spend } from "../charts/spend.js";
import { Timeline } from "../charts/timeline.js";

const Moment = ({ at }: { at: number }): VNode => <time dateTime={new Date(at).toISOString()}>{momentOf(at)}</time>;

const PARTS = { Moment, Spend, Timeline };
type Name = keyof typeof PARTS;

export const drawn = (name: Name, props: object): VNode => h(PARTS[name] as ComponentType, props);

export function Local<N extends Name>({ name, props }: { name: N; props: ComponentProps<(typeof PARTS)[N]> }): VNode {
  const Holder = name === "Moment" ? "span" : "div";
  return <Holder data-local={JSON.stringify([name, props])}>{drawn(name, props)}</Holder>;
}
