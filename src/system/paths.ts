import { lstatSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { unlessMissing } from "./errors.js";

/** Whether an absolute path is the folder or lies below it. Links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Whether a relative path leads through no link, which a worker could have pointed at the person's files. */
export function staysIn(root: string, path: string): boolean {
  const folder = dirname(path);
  if (folder === ".") return true;
  return staysIn(root, folder) && !unlessMissing(() => lstatSync(join(root, folder)).isSymbolicLink());
}
