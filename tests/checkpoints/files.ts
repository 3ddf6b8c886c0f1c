// Reads a folder without git or loopx, so that neither can vouch for itself.
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Names and contents have one character for each byte. */
export const at = (root: string, name: string) => Buffer.from(`${root}/${name}`, "latin1");

function namesBelow(root: string, skipped: string[], folder = ""): string[] {
  return readdirSync(at(root, folder), "latin1")
    .filter((entry) => !skipped.includes(entry))
    .sort()
    .flatMap((entry) => {
      const name = folder + entry;
      return lstatSync(at(root, name)).isDirectory() ? namesBelow(root, skipped, `${name}/`) : name;
    });
}

/** Each file's kind and bytes, by name. */
export function filesIn(root: string, skipped = [".git", ".loopx"]): Record<string, string> {
  const describe = (file: Buffer) => {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return `link ${readlinkSync(file, "latin1")}`;
    return `${stats.mode & 0o100 ? "program" : "file"} ${readFileSync(file, "latin1")}`;
  };
  return Object.fromEntries(namesBelow(root, skipped).map((name) => [name, describe(at(root, name))]));
}

/** Each file's inode and time of change, which differ even when it was rewritten with the same bytes. */
export function stampsIn(root: string, skipped = [".git", ".loopx"]): Record<string, string> {
  return Object.fromEntries(
    namesBelow(root, skipped).map((name) => {
      const { ino, ctimeNs } = lstatSync(at(root, name), { bigint: true });
      return [name, `${ino} ${ctimeNs}`];
    }),
  );
}

export function differing(a: Record<string, string>, b: Record<string, string>) {
  return Object.keys({ ...a, ...b })
    .filter((name) => a[name] !== b[name])
    .sort();
}
