// Which files of a workspace need a look: those that git reports, or all where there is no git.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { git, hasGit, type Place } from "../git.js";
import { STATE_FOLDER } from "../project.js";
import { presentId } from "./manifest.js";

export interface Listing {
  inGit: boolean;
  head?: string;
  /** The files that git ignores. A folder that it ignores whole ends in a slash. */
  ignored: string[];
  /** By path: the id in `head`, the id now where git already knows it, and likewise the two modes. */
  files: Map<string, { base: string; id?: string; baseMode?: string; mode?: string }>;
}

/** Without git nothing says what is generated, so the usual folders are left out by name. */
const SKIPPED = new Set([".git", STATE_FOLDER, "node_modules", "__pycache__", ".venv", ".pytest_cache"]);

export function listFiles(place: Place): Listing {
  return existsSync(join(place.root, ".git")) && hasGit(place.env) ? gitStatus(place) : walk(place.root);
}

function gitStatus(place: Place): Listing {
  const status = git(place, [
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--untracked-files=all",
    "--ignored=matching",
    "--no-renames",
    "--ignore-submodules=none",
  ]);
  const listing: Listing = { inGit: true, ignored: [], files: new Map() };
  for (const line of status.split("\0")) {
    const fields = line.split(" ");
    const [kind, xy = "", submodule] = fields;
    if (kind === "#" && xy === "branch.oid" && submodule !== "(initial)") listing.head = submodule;
    else if (kind === "1") {
      const sameAsIndex = xy[1] === "." && submodule === "N...";
      listing.files.set(fields.slice(8).join(" "), {
        base: presentId(fields[6]),
        baseMode: fields[3],
        mode: fields[5],
        // A path that git reports as deleted is not looked at again. It may still resolve, through a link that replaced its folder.
        id: xy[1] === "D" ? "" : sameAsIndex ? presentId(fields[7]) : undefined,
      });
    } else if (kind === "u")
      listing.files.set(fields.slice(10).join(" "), {
        base: presentId(fields[8]),
        baseMode: fields[4],
        mode: fields[6],
      });
    else if (kind === "!") listing.ignored.push(line.slice(2));
    else if (kind === "?") {
      const path = line.slice(2).replace(/\/$/, "");
      const { base = "", baseMode } = listing.files.get(path) ?? {};
      listing.files.set(path, { base, baseMode });
    }
  }
  for (const path of listing.files.keys()) if (path.startsWith(`${STATE_FOLDER}/`)) listing.files.delete(path);
  return listing;
}

/** The files below a folder. A name has one character for each byte, so it survives whatever its encoding. */
export function namesBelow(root: string): string[] {
  const names: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    const path = Buffer.concat([Buffer.from(root), Buffer.from(`/${folder}`, "latin1")]);
    for (const entry of readdirSync(path, { withFileTypes: true, encoding: "buffer" })) {
      const name = entry.name.toString("latin1");
      if (SKIPPED.has(name)) continue;
      if (entry.isDirectory()) folders.push(`${folder}${name}/`);
      else names.push(folder + name);
    }
  }
  return names;
}

function walk(root: string): Listing {
  const paths = namesBelow(root).map((name) => Buffer.from(name, "latin1").toString());
  return { inGit: false, ignored: [], files: new Map(paths.map((path) => [path, { base: "" }])) };
}
