// What a command line that does not parse is told. Commander says which kind of fault it is, and the sentence is ours.
import { type LoopxError, usageError } from "../system/errors.js";
import type { CommandLine, Parser } from "./words.js";

/** The share of two names' letters that they need to have in common, in order, for one to be suggested. */
const ALIKE = 0.7;

const didYouMean = (names: string[]): string => (names.length > 0 ? ` Did you mean ${names.join(", or ")}?` : "");

/** The names that are most like this one, if any is close. The dashes of a flag do not count. */
async function nearest(typed: string, names: string[]): Promise<string[]> {
  const { diffChars } = await import("diff");
  const dashes = typed.startsWith("--") ? 2 : 0;
  const likeness = (name: string): number => {
    const [a, b] = [typed.slice(dashes), name.slice(dashes)];
    const common = diffChars(a, b, { maxEditLength: b.length })?.filter(({ added, removed }) => !added && !removed);
    return (2 * (common ?? []).reduce((sum, { count }) => sum + count, 0)) / (a.length + b.length);
  };
  const best = Math.max(ALIKE, ...names.map(likeness));
  return names.filter((name) => likeness(name) === best);
}

async function unknownCommand(parser: Parser): Promise<string> {
  const [word = ""] = parser.args;
  if (!parser.parent && /\s/.test(word))
    return `Unknown command '${word}'. To have an agent work on that goal, put "go" before it.`;
  // For someone who left the noun out.
  const whole = parser.commands
    .filter((noun) => noun.commands.some((verb) => verb.name() === word))
    .map((noun) => `loopx ${noun.name()} ${word}`);
  const visible = parser.createHelp().visibleCommands(parser);
  const names = visible.map((sub) => sub.name());
  return `Unknown command '${word}'.${didYouMean(whole.length > 0 ? whole : await nearest(word, names))}`;
}

async function unknownOption(parser: Parser): Promise<string> {
  const [flag = ""] = parser.parseOptions(parser.args).unknown;
  const help = parser.createHelp();
  const visible = [...help.visibleOptions(parser), ...help.visibleGlobalOptions(parser)];
  const names = visible.flatMap(({ long }) => long ?? []);
  const advice = parser.usage().includes(" -- ") ? ' A program and its own flags go after "--".' : "";
  return `Unknown option '${flag}'.${didYouMean(flag.startsWith("--") ? await nearest(flag, names) : [])}${advice}`;
}

function excessArguments(parser: Parser): string {
  const taken = parser.registeredArguments.length;
  const start = `Too many arguments for '${parser.name()}'.`;
  if (taken > 0) return `${start} It takes ${taken} and got ${parser.args.length}. Put text that has spaces in quotes.`;
  const textFlag = parser.options.find(({ long }) => long?.endsWith("-text"))?.long;
  return `${start} It takes only flags${textFlag ? `: the text goes after ${textFlag}, in quotes` : "; put a value that has spaces in quotes"}.`;
}

function missingCommand(parser: Parser): string {
  const verbs = parser.commands.map((verb) => verb.name());
  return parser.parent ? `"${parser.name()}" needs one of: ${verbs.join(", ")}.` : "Name a command.";
}

/** `code` is that of commander's error. */
export async function complaintAbout(
  code: string,
  program: Parser,
  { args, words }: Pick<CommandLine, "args" | "words">,
): Promise<LoopxError> {
  let parser = program;
  const path = ["loopx"];
  for (const word of words) {
    const named = parser.commands.find((sub) => sub.name() === word);
    if (!named) break;
    parser = named;
    path.push(word);
  }
  const sentences: Record<string, (parser: Parser) => string | Promise<string>> = {
    "commander.help": missingCommand,
    "commander.unknownCommand": unknownCommand,
    "commander.unknownOption": unknownOption,
    "commander.excessArguments": excessArguments,
    // Any other flag would have taken the next argument as its value.
    "commander.optionMissingArgument": () => `${args.at(-1)} needs a value.`,
  };
  return usageError(
    (await sentences[code]?.(parser)) ?? "The command line cannot be read.",
    code === "commander.unknownCommand" && !parser.parent ? "loopx help --all" : `${path.join(" ")} --help`,
  );
}
