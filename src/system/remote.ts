// Git remotes: which repository one names, and whether a push reached it.

import { noHooks } from "./platform/platform.js";
import { posixLine } from "./platform/shell.js";
import { shellWord } from "./text.js";

/** A pattern for "owner/name". */
const REPO = String.raw`[\w-]+/(?!\.\.?(?:[/#]|$))[\w.-]+`;

/** The repository that a remote names, as a URL or in git's short form for SSH. A local path names no repository. */
export function repoOfRemote(address: string): string | undefined {
  const form = new RegExp(String.raw`^(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:)(${REPO}?)(?:\.git)?/?$`);
  return form.exec(address)?.[1];
}

/** Options of git for a fetch or a push. A hook may be a file of the workspace, and so a worker's. */
export const WITHOUT_HOOKS = ["-c", noHooks(), "-c", "core.fsmonitor=false"];

/** The command that moves a remote's branch to a commit, and nothing else. */
export function pushCommand(remote: string, ref: string, head: string): string[] {
  const flags = ["--quiet", "--no-follow-tags", "--recurse-submodules=no"];
  return ["git", ...WITHOUT_HOOKS, "push", ...flags, remote, `${head}:${ref}`];
}

/** A command that exits with 0 for "pushed", 1 for "not pushed", and 2 if the remote cannot be reached. */
export function pushedReadback(remote: string, ref: string, head: string): string {
  return posixLine(
    `tip=$(git ls-remote ${shellWord(remote)} ${shellWord(ref)}) || exit 2; case "$tip" in ${head}*) ;; *) exit 1 ;; esac`,
  );
}
