// What an agent's tool call does, and whether it may.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { isWithin } from "../../system/paths.js";
import { shellWord } from "../../system/text.js";
import { type Denial, type Launch, liftedBy } from "../client.js";
import { allowsLine, patternsFor } from "../patterns.js";

/** The protocol has no field for a command. Most agents put it in the tool's input, and the others in the title. */
export function commandOf({ rawInput, title }: ToolCallUpdate): string | undefined {
  if (rawInput === undefined || rawInput === null) return title ?? undefined;
  const { command } = rawInput as { command?: unknown };
  if (!Array.isArray(command)) return typeof command === "string" ? command : undefined;
  const words = command.map(String);
  const isScript = words.length === 3 && /^(\S*\/)?(ba|z)?sh -l?c$/.test(`${words[0]} ${words[1]}`);
  return isScript ? words[2] : words.map(shellWord).join(" ");
}

function pathsOf({ locations, content }: ToolCallUpdate): string[] {
  const changed = (content ?? []).flatMap((part) => (part.type === "diff" ? part.path : []));
  return [...new Set([...(locations ?? []).map(({ path }) => path), ...changed])];
}

export function describe(call: ToolCallUpdate): string {
  const command = call.kind === "execute" && commandOf(call);
  if (command) return `$ ${command}`;
  const paths = pathsOf(call);
  return paths.length > 0 ? `${call.kind ?? "use"} ${paths.join(" ")}` : call.title || "a tool";
}

/** Where a path leads, although its end may not exist yet. */
function followed(path: string): string {
  return existsSync(path) || dirname(path) === path
    ? realpathSync(path)
    : join(followed(dirname(path)), basename(path));
}

/** Git, loopx and the hosts run what their own files name, so an edit of those would get round the list of commands. */
function isOrdinary(root: string, path: string, settings: readonly string[]): boolean {
  const steps = relative(root, path).split(sep);
  return !steps.includes(".git") && ![".loopx", ...settings].some((name) => isWithin(join(root, name), path));
}

/** Nothing, if the call is allowed. */
export function denialOf(call: ToolCallUpdate, launch: Launch): Denial | undefined {
  const { sandboxed, commands, tools, workspace, hostSettings = [] } = launch;
  const kind = call.kind ?? "other";
  const tool = `tool:${kind}`;
  if (sandboxed || kind === "think" || tools.includes(tool)) return undefined;
  const what = describe(call);
  if (kind === "execute") {
    const line = commandOf(call) ?? "";
    if (allowsLine([...commands, `cd ${workspace}`], line)) return undefined;
    const allow = patternsFor(line, commands).filter((pattern) => !commands.includes(pattern));
    // An approval never allows every command. Only the flag does.
    return allow.length > 0 ? liftedBy(what, allow) : { what, remedy: "--allow '*'" };
  }
  const root = followed(workspace);
  const paths = pathsOf(call).map((path) => followed(resolve(workspace, path)));
  const isInside = paths.length > 0 && paths.every((path) => isWithin(root, path));
  if (kind === "edit" || kind === "delete" || kind === "move")
    return isInside && paths.every((path) => isOrdinary(root, path, hostSettings))
      ? undefined
      : { what, remedy: `--allow ${tool}` };
  return isInside && (kind === "read" || kind === "search") ? undefined : liftedBy(what, [tool]);
}
