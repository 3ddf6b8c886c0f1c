// What the values of `--allow` mean to a host: each names either a command or one of some host's tools.
import type { Host } from "./host.js";
import { HOSTS } from "./hosts.js";

/** Turns a command that is written as any host's rule for its shell into a plain pattern. */
function asPattern(value: string): string {
  const rule = Object.values(HOSTS)
    .map(({ shellRule }) => shellRule?.exec(value))
    .find(Boolean);
  return (rule ? (rule[1] ?? "*") : value).replace(/:\*$/, " *");
}

/** Sorts the values into commands and the tools of `host`. Another host's tool is neither, and is left out. */
export function sortAllowances(host: Host, values: readonly string[]): { commands: string[]; tools: string[] } {
  const given = values.map(asPattern);
  return {
    commands: given.filter((value) => !Object.values(HOSTS).some(({ toolRule }) => toolRule?.test(value))),
    tools: given.filter((value) => host.toolRule?.test(value)),
  };
}
