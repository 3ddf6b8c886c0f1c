import { choiceOf, INSTALLABLE_HOSTS } from "../../hosts/hosts.js";
import type { Installation } from "../../operations/setup/install/install.js";
import { installHost, uninstallHost } from "../../operations/setup/install/install.js";
import { type Command, command } from "../../terminal/command.js";
import { lines } from "../../terminal/layout.js";

function changes({ files, diff }: Installation): string {
  return diff?.trimEnd() || lines(...files.map(({ path, action }) => `${action} ${path}`));
}

export const commands: Command[] = [
  command({
    name: "install",
    summary: `Add loopx's skill, hooks and MCP server to ${choiceOf(INSTALLABLE_HOSTS)}, in this project`,
    args: { host: "<host>" },
    examples: [`loopx install ${INSTALLABLE_HOSTS[0]}`, `loopx install ${INSTALLABLE_HOSTS[1]} --dry-run`],
    writes: true,
    run: installHost,
    text: (result) => lines(changes(result) || `Already installed for ${result.hosts[0]}.`, ...result.steps),
  }),
  command({
    name: "uninstall",
    summary: "Take loopx out of a host's files, or of every host's; goals and history stay",
    args: { host: "[host]" },
    writes: true,
    run: uninstallHost,
    text: (result) => changes(result) || "There is nothing to remove.",
  }),
];
