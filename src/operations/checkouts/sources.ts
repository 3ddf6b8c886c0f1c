// Asking git whether this checkout holds work that was finished in another clone.
import { sourceKey } from "../../kernel/checkouts/clone.js";
import type { Source } from "../../kernel/model.js";
import { type Place, tryGit } from "../../system/git.js";

/** Every content that commits since `head` gave these paths, as "id path". A deletion has an empty id. */
function contentsSince(place: Place, head: string, paths: string[]): Set<string> {
  const log = ["log", "--raw", "-z", "-m", "--full-history", "--no-abbrev", "--no-renames", "--format="];
  const { stdout } = tryGit(place, ["--literal-pathspecs", ...log, `${head}..HEAD`, "--", ...paths]);
  const changes = stdout.matchAll(/:\d+ \d+ \w+ (\w+) (\w)\0([^\0]+)\0/g);
  return new Set([...changes].map(([, id, status, path]) => `${status === "D" ? "" : id} ${path}`));
}

/** The keys of the sources that the checkout at `here` holds. */
export function presentSources(place: Place, here: string | undefined, sources: Source[]): Set<string> {
  if (here === undefined) return new Set();
  const isAncestor = (head: string): boolean =>
    head === here || tryGit(place, ["merge-base", "--is-ancestor", "--end-of-options", head, here]).ok;
  const reached = new Set([...new Set(sources.map(({ head }) => head))].filter(isAncestor));
  const present = sources.filter(({ head, uncommitted }) => {
    if (!reached.has(head)) return false;
    if (!uncommitted) return true;
    if (head === here) return false;
    const paths = uncommitted.map(([path]) => path);
    const contents = contentsSince(place, head, paths);
    return uncommitted.every(([path, id]) => contents.has(`${id} ${path}`));
  });
  return new Set(present.map(sourceKey));
}
