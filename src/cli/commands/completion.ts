import { type Command, command } from "../../terminal/command.js";
import type { Entry } from "../entry.js";

/** The command describes the catalog that lists it, so the catalog passes itself in. */
export function completionOf(catalog: Entry[]): Command {
  return command({
    name: "completion",
    summary: "Print a shell's completion script",
    args: { shell: "<bash|zsh|fish>" },
    examples: ['eval "$(loopx completion bash)"', "loopx completion fish > ~/.config/fish/completions/loopx.fish"],
    run: async (_, { shell }: { shell?: string }) =>
      (await import("../completion/scripts.js")).completionScript(catalog, shell),
    text: ({ script }) => script,
  });
}
