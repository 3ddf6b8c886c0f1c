// From a command line to a command and its input.
import { usageError } from "../system/errors.js";
import { VERSION } from "../system/version.js";
import { type Command, flagsOf } from "../terminal/command.js";
import { CATALOG } from "./catalog.js";
import { commandsOf, type Entry } from "./entry.js";
import type { Invocation, Printed } from "./invocation.js";
import { addFlags, CommanderError, type CommandLine, GLOBAL_FLAGS, Option, Parser } from "./words.js";

const FOR_SCRIPTS = `
One turn by hand, or from a script:
  loopx quota should-run && loopx todo claim
  loopx todo update && loopx quota spend-slot

Exit codes: 0 done, 1 failure, 2 usage, 3 refused, 10 wait, 11 ask, 12 stop.`;

/** For a command that takes both. Commander lists them together, and only the line says where "--" stood. */
function textAndProgram(operands: string[], line: readonly string[]): { text?: string; command: string[] } {
  const words = operands.length - (line.includes("--") ? line.length - line.indexOf("--") - 1 : 0);
  if (words > 1) throw usageError('Put the objective in quotes, and a program that does the work after "--".');
  return { ...(words === 1 && { text: operands[0] }), command: operands.slice(words) };
}

function inputOf(command: Command, parser: Parser, line: readonly string[]): Record<string, unknown> {
  const { dryRun: _, todoId, ...input } = parser.opts();
  const keys = Object.keys(command.args ?? {});
  if (command.takesTextAndProgram) return { ...input, ...textAndProgram(parser.args, line) };
  // --todo-id stands for the first positional argument, so the others move up.
  const values = todoId === undefined || parser.args[0] === todoId ? parser.args : [todoId, ...parser.args];
  const takesRest = (key: string | undefined): boolean => command.args?.[key ?? ""]?.includes("...") ?? false;
  if (todoId !== undefined && keys[0] !== "todoId") return { ...input, todoId };
  if (values.length > keys.length && !takesRest(keys.at(-1))) throw usageError("Two different todos are named.");
  keys.forEach((key, index) => {
    if (takesRest(key)) input[key] = values.slice(index);
    else if (values[index] !== undefined) input[key] = values[index];
  });
  return input;
}

function addCommand(parent: Parser, command: Command, chosen: (command: Command, parser: Parser) => void): Parser {
  const parser = parent
    .command(command.name.split(" ").at(-1) as string, { hidden: command.hidden })
    .description(command.summary);
  const args = Object.values(command.args ?? {});
  // The operation says what is missing, since an id may also come as a flag.
  for (const usage of args) parser.argument(usage.replace("<", "[").replace(">", "]"));
  const takesProgram = args.some((usage) => usage.includes("command..."));
  parser.usage(
    (takesProgram ? [...args.slice(0, -1), "[options]", "--", args.at(-1)] : [...args, "[options]"]).join(" "),
  );
  addFlags(parser, flagsOf(command), command.hiddenFlags);
  if (command.args?.todoId) parser.addOption(new Option("--todo-id <id>").hideHelp());
  if (command.examples)
    parser.addHelpText("after", `\nExamples:\n${command.examples.map((line) => `  ${line}`).join("\n")}`);
  return parser.action(() => chosen(command, parser));
}

/** The parser for these entries; `only` leaves out a noun's other verbs when one of them has that name. */
async function buildParser(
  entries: Entry[],
  chosen: (command: Command, parser: Parser) => void,
  write: (text: string) => void,
  only?: string,
  hiddenGlobals?: string[],
): Promise<Parser> {
  const program = new Parser("loopx")
    .description("Keeps an agent's goal, todos, evidence and budget, and refuses any turn that breaks the rules.")
    .version(VERSION, "-V, --version", "print the version")
    .usage("<command> [options]")
    .helpOption("-h, --help", "show help")
    .helpCommand(false)
    .exitOverride()
    .showSuggestionAfterError(false)
    .configureOutput({
      writeOut: write,
      writeErr: write,
      outputError: () => {},
      getOutHasColors: () => false,
      getErrHasColors: () => false,
    })
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (sub) =>
        // With their arguments, the top-level words would leave no room for what they do.
        sub.parent?.parent
          ? `${sub.name()} ${sub.usage().replace("[options]", "")}`.trim()
          : `${sub.name()}${sub.commands.length > 0 ? " …" : ""}`,
    })
    .addHelpText("after", FOR_SCRIPTS);
  addFlags(program, GLOBAL_FLAGS, hiddenGlobals);
  for (const entry of entries) {
    const { word, section, summary } = entry;
    const all = await commandsOf(entry);
    const named = all.filter(({ name }) => name === only);
    const parent =
      summary === undefined
        ? program
        : program
            .command(word)
            .description(summary)
            .usage("<command> [options]")
            .helpCommand(false)
            .helpGroup(`${section}:`);
    for (const command of named.length > 0 ? named : all) {
      const parser = addCommand(parent, command, chosen);
      if (parent === program) parser.helpGroup(`${section}:`);
    }
  }
  return program;
}

/** The command to run, or the help or version text that was asked for. */
export async function invocationOf(
  { args, words }: CommandLine,
  catalog: Entry[] = CATALOG,
  hiddenGlobals?: string[],
): Promise<Invocation | Printed> {
  const entry = catalog.find(({ word }) => word === words[0]);
  let invocation: Invocation | undefined;
  let printed = "";
  const choose = (command: Command, parser: Parser): void => {
    invocation = {
      command,
      input: inputOf(command, parser, args),
      globals: program.opts(),
      dryRun: parser.opts().dryRun === true,
    };
  };
  const print = (text: string): void => {
    printed += text;
  };
  const program = await buildParser(entry ? [entry] : CATALOG, choose, print, words.join(" "), hiddenGlobals);
  try {
    program.parse(args, { from: "user" });
    return invocation as Invocation;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code === "commander.version") return { kind: "version", text: printed };
    if (error.exitCode === 0)
      return { kind: "help", text: entry || args.includes("--all") ? printed : (await import("./help.js")).SHORT_HELP };
    const { complaintAbout } = await import("./complaint.js");
    throw await complaintAbout(error.code, program, { args, words });
  }
}
