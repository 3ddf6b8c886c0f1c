// A sandbox does not report what it refused. Only the complaint of the program that tried to write shows it.
import { platform, type SystemName } from "../platform/platform.js";

/** How a path comes just before the system's words. The first form that fits counts. */
const PATH_BEFORE = [
  // Coreutils and git quote it, and the last of two paths is the target.
  /['‘"`]([^'‘’"`]+)['’"`]$/,
  // Shells, Go and git leave it bare.
  /(?:^|\s)(\/(?:(?!: ).)*)$/,
  /(?:: |\s)([^\s:]+)$/,
];
const MAX_LINE_CHARS = 1000;
/** Cargo names the path this many lines above the system's words, at most. */
const CAUSE_LINES = 3;

function pathBefore(text: string): string | undefined {
  return PATH_BEFORE.map((form) => form.exec(text)?.[1]).find(Boolean);
}

/** The paths that the output says could not be written, as it spells them. */
export function refusedWrites(output: string, system: SystemName = platform().name): string[] {
  // On Linux, EPERM has other causes than the sandbox.
  const words = system === "macos" ? "(?:operation not permitted|read-only file system)" : "read-only file system";
  if (!new RegExp(words, "i").test(output)) return [];
  // Node, Python and zsh put the path last.
  const after = new RegExp(`${words}(?:, \\w+ (?:'.*' -> )?'([^']+)'|: (?:'.*' -> )?'([^']+)'$|: (/.*)$)`, "i");
  const before = new RegExp(`^(.*): ${words}(?: \\(os error \\d+\\))?$`, "i");
  const alone = new RegExp(`^${words} \\(os error \\d+\\)$`, "i");
  const lines = output.split("\n").map((line) => (line.length > MAX_LINE_CHARS ? "" : line.trim()));
  const paths = lines.flatMap((line, index) => {
    const named = after.exec(line)?.slice(1).find(Boolean);
    if (named) return named;
    const above = alone.test(line) ? lines.slice(Math.max(0, index - CAUSE_LINES), index) : [];
    const lead = before.exec(line)?.[1] ?? above.filter((text) => text && text !== "Caused by:").at(-1);
    return (lead && pathBefore(lead)) || [];
  });
  return [...new Set(paths)];
}

/** The same for output that comes in pieces. A path may be reported more than once. */
export function watchForRefusedWrites(found: (path: string) => void): (text: string) => void {
  let held = "";
  return (text) => {
    const lines = (held + text).split("\n");
    for (const path of refusedWrites(lines.slice(0, -1).join("\n"))) found(path);
    held = lines
      .slice(-CAUSE_LINES - 1)
      .map((line) => line.slice(0, MAX_LINE_CHARS + 1))
      .join("\n");
  };
}
