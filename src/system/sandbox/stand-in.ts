// An agent host's settings can name programs to run. So a confined host works in a stand-in for its own folder, which
// is thrown away with the turn. Only its sign-in is shared, since a token that it renews replaces the person's.
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import type { Environment } from "../caller.js";
import { unlessMissing } from "../errors.js";

export interface Home {
  /** The host's own folder. */
  folder: string;
  /** The name that its folder must have, if its variable names only the folder above. */
  subfolder?: string;
  /** Matches the names in it that are settings. A file is copied, and a folder is linked and stays read-only. */
  settings: RegExp;
  /** The files that hold its sign-in, and that it may rewrite. Nothing else in a sandbox can read them. */
  signIn: string[];
  /** Further settings, which may hold keys. They are copied, and are hidden as the sign-in is. */
  secretSettings?: string[];
  /** Whether the host needs this variable although it looks secret. */
  needs(variable: string): boolean;
  /** The variables that lead the host to the stand-in. */
  variables(standIn: string): Environment;
}

/** Fills the stand-in. The function that it gives hands a renewed sign-in back. */
export function fillStandIn(place: string, home: Home): () => void {
  const { folder, subfolder = "", settings, signIn, secretSettings = [] } = home;
  const standIn = join(place, subfolder);
  mkdirSync(standIn, { recursive: true });
  const inStandIn = (path: string): string => join(standIn, basename(path));
  const names = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => settings.test(name));
  for (const path of [...names.map((name) => join(folder, name)), ...secretSettings].filter(existsSync))
    (statSync(path).isDirectory() ? symlinkSync : copyFileSync)(path, inStandIn(path));
  const shared = signIn.filter(existsSync);
  for (const path of shared) symlinkSync(path, inStandIn(path));
  // A host that writes a new file and renames it has replaced the link.
  return () => {
    for (const path of shared)
      if (lstatSync(inStandIn(path), { throwIfNoEntry: false })?.isFile())
        writeFileSync(path, readFileSync(inStandIn(path)));
  };
}
