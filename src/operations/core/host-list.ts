// The value of --host: hosts in the order of preference, each with a model after a colon if it is to have one.
import { choiceOf, HOST_NAMES, type HostName } from "../../hosts/hosts.js";
import { exactly } from "./input.js";

export interface HostChoice {
  name: HostName;
  model?: string;
}

export function hostsIn(list: string): HostChoice[] {
  const entries = new Set(list.split(",").map((entry) => entry.trim()));
  return [...entries].map((entry) => {
    const [name, ...model] = entry.split(":");
    return { name: name as HostName, model: model.length > 0 ? model.join(":") : undefined };
  });
}

/** The choice as a turn records it. */
export const labelOf = ({ name, model }: HostChoice): string => (model ? `${name}:${model}` : name);

const isSound = ({ name, model = "any" }: HostChoice): boolean =>
  HOST_NAMES.includes(name) && /^[^\s-]\S{0,127}$/.test(model);

export const hostList = () =>
  exactly<string>(
    `${choiceOf(HOST_NAMES)}, or a list with models such as ${HOST_NAMES.slice(-2).join(",")}:MODEL`,
    (value) => typeof value === "string" && hostsIn(value).every(isSound),
  );
