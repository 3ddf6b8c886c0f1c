// The command reference and the list of public names, both made from the commands' own definitions.
import { CATALOG } from "../src/cli/catalog.js";
import type { Entry } from "../src/cli/entry.js";
import { GLOBAL_FLAGS } from "../src/cli/words.js";
import type { Command, Flags } from "../src/terminal/command.js";

export async function allCommands(): Promise<{ entry: Entry; command: Command }[]> {
  const loaded = await Promise.all(CATALOG.map(async (entry) => ({ entry, commands: (await entry.load()).commands })));
  return loaded.flatMap(({ entry, commands }) =>
    commands
      .filter(({ name, hidden }) => !hidden && name.split(" ")[0] === entry.word)
      .map((command) => ({ entry, command })),
  );
}

const escaped = (text: string): string => text.replaceAll("|", "\\|");

function flagTable(flags: Flags): string[] {
  const rows = Object.entries(flags).map(
    ([usage, help]) => `| \`${escaped(usage)}\` | ${escaped(help).replace(/[*<]/g, "\\$&")} |`,
  );
  return rows.length > 0 ? [["| Flag | Meaning |", "|---|---|", ...rows].join("\n")] : [];
}

function section({ name, args = {}, summary, flags = {}, writes, examples }: Command): string[] {
  return [
    `### \`${["loopx", name, ...Object.values(args)].join(" ")}\``,
    `${summary}.${writes ? " It takes `--dry-run`." : ""}`,
    ...flagTable(flags),
    ...(examples ? [["```sh", ...examples, "```"].join("\n")] : []),
  ];
}

export async function commandReference(): Promise<string> {
  const commands = await allCommands();
  const groups = [...new Set(commands.map(({ entry }) => entry.section))];
  const parts = [
    "# Command reference",
    "`npm run docs` writes this page from the commands' definitions. A flag that ends in … may be repeated. Every command takes:",
    ...flagTable(GLOBAL_FLAGS),
    ...groups.flatMap((group) => [
      `## ${group}`,
      ...commands.filter(({ entry }) => entry.section === group).flatMap(({ command }) => section(command)),
    ]),
  ];
  return `${parts.join("\n\n")}\n`;
}
