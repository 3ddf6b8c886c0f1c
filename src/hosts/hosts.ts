// The list of hosts, in the forms that the rest of loopx needs.
import type { Host } from "./host.js";
import type { Layout } from "./install/layout.js";
import * as list from "./list.js";

export type HostName = keyof typeof list;

export const HOSTS: Readonly<Record<HostName, Host>> = list;
export const HOST_NAMES = Object.keys(HOSTS) as HostName[];

/** The hosts that `loopx install` supports. It is marked pure so that a bundle that never reads it needs no layouts. */
export const INSTALLABLE_HOSTS: HostName[] = /* @__PURE__ */ HOST_NAMES.filter((name) => HOSTS[name].loadLayout);

/** The host that a message names when it needs only one as an example. */
export const EXAMPLE_HOST = HOST_NAMES.find((name) => HOSTS[name].exampleFlags);

/** Names as a choice in a sentence: "a, b or c". */
export function choiceOf(names: readonly string[]): string {
  return [names.slice(0, -1).join(", "), names.at(-1)].filter(Boolean).join(" or ");
}

/** The paths in a project from which some host runs programs unasked. */
export function projectSettings(): string[] {
  return Object.values(HOSTS).flatMap((host) => host.projectSettings ?? []);
}

/** The files that a host gets. `name` must be one of `INSTALLABLE_HOSTS`. */
export function layoutOf(name: HostName): Promise<Layout> {
  const { loadLayout } = HOSTS[name];
  if (!loadLayout) throw new Error(`The host ${name} has no install layout.`);
  return loadLayout();
}
