import * as extensions from "../../operations/extensions/extensions.js";
import { type Command, command } from "../../terminal/command.js";
import { fields, indent, lines, paragraphs, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";

const NAME = { name: "<name>" };

function render({
  name,
  status,
  summary,
  built_in,
  folder,
  env,
  permissions,
  probes,
  effects,
  commands,
  presets,
}: extensions.ExtensionView): string {
  const asked = permissions.map(
    (permission) => `${permission.name} (${permission.granted ? "granted" : "not granted"}): ${permission.summary}`,
  );
  const details = fields({
    folder: !built_in && folder,
    variables: env,
    probes,
    effects,
    commands,
    presets,
    permissions: asked.join("\n"),
  });
  const grant =
    (status === "not_granted" || status === "changed") &&
    style.cyan(`A person can grant it: loopx extension grant ${name}`);
  return lines(`${style.bold(name)}  ${status.replace("_", " ")}  ${summary}`, indent(lines(details, grant)));
}

export const commands: Command[] = [
  command({
    name: "extension list",
    summary: "List extensions, and what each asks for",
    run: extensions.listExtensions,
    text: (result) => paragraphs(...result.extensions.map(render)),
  }),
  command({
    name: "extension add",
    summary: "Add a folder or an installed npm package; this grants nothing",
    args: { source: "<source>" },
    writes: true,
    run: extensions.addExtension,
    text: ({ extension }) => render(extension),
  }),
  command({
    name: "extension grant",
    summary: "Let it run, with the variables that its manifest names",
    args: NAME,
    flags: { "--permission <name>…": "also grant this permission" },
    writes: true,
    run: extensions.grantExtension,
    text: ({ extension }) => render(extension),
  }),
  command({
    name: "extension remove",
    summary: "Forget an extension and its grant",
    args: NAME,
    writes: true,
    run: extensions.removeExtension,
    text: ({ removed }) => `${removed} no longer runs.`,
  }),
  command({
    name: "extension call",
    summary: "Run one of an extension's commands",
    args: { name: "<extension.command>" },
    flags: { "--input <json>": "what to pass to it" },
    run: extensions.callExtension,
    text: ({ output }) => output,
  }),
  command({
    name: "extension doctor",
    summary: "Check each manifest, program and grant",
    run: extensions.checkExtensions,
    text: ({ checks }) => table(checks.map(({ status, name, message }) => [status, name, message])),
    textOnFailure: true,
  }),
];
