import { delimiter, isAbsolute } from "node:path";
import which from "which";
import type { Place } from "./git.js";
import { isWithin } from "./paths.js";

/** Where a program is on the PATH, without a look into the workspace, where a worker could have put one of that name. */
export function programOutside(name: string, { root, env }: Place): string | undefined {
  const folders = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder) && !isWithin(root, folder));
  return (folders.length > 0 && which.sync(name, { path: folders.join(delimiter), nothrow: true })) || undefined;
}
