// GitHub's runner obeys a line of a step's output that starts with "::", or holds "##[" anywhere.
import type { Environment } from "../system/caller.js";

export function underGitHub(env: Environment): boolean {
  return env.GITHUB_ACTIONS === "true";
}

/** The character that would complete a marker. U+0085 is white space to the runner, though not to JavaScript. */
const MARKER_END = /(?<=^[\s\u0085]*:):|(?<=##)\[/gm;

/** A filter for one stream, which breaks each marker with a space, even a marker that is split between two writes. */
export function defuser(): (text: string) => string {
  let before = "";
  return (text) => {
    const safe = (before + text).replace(MARKER_END, " $&");
    const fresh = safe.slice(before.length);
    const line = safe.slice(Math.max(safe.lastIndexOf("\n"), safe.lastIndexOf("\r")) + 1);
    const start = line.replace(/^[\s\u0085]+/, "");
    // Two characters say all that matters about the line so far, and "x" that it has begun.
    before = start.length > 2 ? `x${start.slice(-2)}` : start;
    return fresh;
  };
}

/** The same JSON value, spelled without a marker. */
export function defusedJson(json: string): string {
  return json.replaceAll("##[", "##\\u005b");
}
