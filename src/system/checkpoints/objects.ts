// The folder that holds checkpoints. It is a bare git repository of our own, so the project's repository is never
// written to, and none of its filters, line-ending rules, hooks or garbage collection applies.
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../caller.js";
import { draftOf } from "../durable.js";
import { LoopxError } from "../errors.js";
import type { Place } from "../git.js";
import { gitCommand } from "../git-guard.js";
import { isOn, platform } from "../platform/platform.js";
import { makeSubfolder } from "../project.js";
import { inputFile } from "../spool.js";
import { CHECKPOINTS_FOLDER, PRUNED_STAMP, touch } from "./stamp.js";

export { CHECKPOINTS_FOLDER };

/** A git object database: the checkpoints', or for a goal's branch the project's own. */
export interface Objects extends Place {
  /** Where temporary files go. */
  scratch: string;
}

export interface Checkpoints extends Objects {
  folder: string;
  /** Set in a dry run: new objects go to `scratch`, and nothing in `folder` changes. */
  readOnly: boolean;
}

export interface GitCall {
  input?: Buffer;
  env?: Environment;
  cwd?: string;
}

/** Runs git and gives its exit status, with its output as bytes. */
export function callGit(
  place: Place,
  args: string[],
  call: GitCall = {},
): { status: number | null; stdout: Buffer; stderr: string } {
  // Codex's sandbox refuses a pipe as stdin.
  const stdin = call.input ? inputFile(call.input) : "ignore";
  const env = { ...place.env, GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C", ...call.env };
  const command = gitCommand({ root: place.root, env }, args);
  const { status, signal, stdout, stderr, error } = spawnSync(command.program, command.args, {
    cwd: call.cwd ?? place.root,
    env: { ...env, ...command.env },
    stdio: [stdin, "pipe", "pipe"],
    maxBuffer: 1 << 30,
  });
  if (stdin !== "ignore") closeSync(stdin);
  const said = String(stderr ?? "").trim() || (error?.message ?? signal ?? "");
  return { status, stdout: stdout ?? Buffer.alloc(0), stderr: said };
}

/** Git's output with one character for each byte, so that a file name survives whatever its encoding. */
export function gitBytes(place: Place, args: string[], call?: GitCall): string {
  const { status, stdout, stderr } = callGit(place, args, call);
  if (status === 0) return stdout.toString("latin1");
  if (/No space left|Out of diskspace|quota exceeded|File too large|SIGXFSZ|unable to write file/i.test(stderr))
    throw new LoopxError(
      "io_error",
      `The disk is full, so the files could not be kept (${stderr}). Make room, then run the command again.`,
    );
  if (/invalid object|bad file|unable to read (sha1 file|[0-9a-f]{40})/.test(stderr))
    throw new LoopxError(
      "checkpoint_missing",
      `Part of a checkpoint has been deleted (${stderr.split("\n")[0]}). Nothing was changed.`,
    );
  throw new LoopxError("git_failed", `"git ${args[0]}" failed on the checkpoints: ${stderr}`, { hint: "loopx doctor" });
}

/** Those of the ids whose objects are there. */
export function presentAmong(objects: Objects, ids: string[]): Set<string> {
  if (ids.length === 0) return new Set();
  const input = Buffer.from(`${ids.join("\n")}\n`);
  const found = gitBytes(objects, ["cat-file", "--buffer", "--batch-check=%(objectname)"], { input });
  return new Set(found.match(/^\w+$/gm));
}

/** Where an object lies while no pack holds it. */
export const looseFileOf = ({ folder }: Checkpoints, id: string): string =>
  join(folder, "objects", id.slice(0, 2), id.slice(2));

/** Records for git's `-z` input. */
export const nulEnded = (records: string[]): Buffer =>
  Buffer.from(records.map((record) => `${record}\0`).join(""), "latin1");

/** A name from `gitBytes` as text, and text as such a name. */
export const pathOf = (name: string): string => Buffer.from(name, "latin1").toString();
export const nameOf = (path: string): string => Buffer.from(path).toString("latin1");

/** Where a file of that name is, for the file system's functions. */
export const fileAt = (root: string, name: string): Buffer => Buffer.from(`${nameOf(root)}/${name}`, "latin1");

const config = (): string => `[core]
	repositoryformatversion = 0
	bare = true
	autocrlf = false
	filemode = ${platform().hasFileModes}
	symlinks = ${platform().hasFileModes}
	protectNTFS = ${isOn("windows")}
	fsmonitor = false
	splitIndex = false
	ignoreStat = false
	hooksPath = no-hooks
	bigFileThreshold = 64m
[index]
	version = 4
	skipHash = false
[gc]
	auto = 0
`;

/**
 * These outrank the project's .gitattributes, so that a checkpoint has the bytes that were on disk.
 * The diff driver has no settings, until a patch needs a file as binary.
 */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding diff=kept !merge\n";

function create(folder: string): void {
  const draft = draftOf(folder);
  makeSubfolder(draft);
  try {
    for (const part of ["objects/pack", "refs", "info", "workspaces"])
      mkdirSync(join(draft, part), { recursive: true });
    writeFileSync(join(draft, "config"), config());
    writeFileSync(join(draft, "info", "attributes"), ATTRIBUTES);
    writeFileSync(join(draft, "HEAD"), "ref: refs/heads/unused\n");
    touch(join(draft, PRUNED_STAMP));
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    // Another command may have made it first.
    if (!existsSync(join(folder, "HEAD"))) throw error;
  }
}

let dryRunFolder: string | undefined;

/** One for the whole process, since a dry run compares what it has just kept. */
function forDryRuns(): string {
  if (dryRunFolder) return dryRunFolder;
  const parent = mkdtempSync(join(tmpdir(), "loopx-dry-run-"));
  process.once("exit", () => rmSync(parent, { recursive: true, force: true }));
  dryRunFolder = join(parent, CHECKPOINTS_FOLDER);
  create(dryRunFolder);
  return dryRunFolder;
}

export function openCheckpoints(stateDir: string, env: Environment, readOnly = false): Checkpoints {
  const folder = join(stateDir, CHECKPOINTS_FOLDER);
  const root = readOnly ? forDryRuns() : folder;
  if (!existsSync(root)) create(root);
  // Git refuses a repository from which someone has deleted these.
  for (const part of ["objects/pack", "refs"]) mkdirSync(join(root, part), { recursive: true });
  const own = Object.entries(env).filter(([name]) => !name.startsWith("GIT_"));
  // Quoted, since the variable is a list and a path may hold its separator.
  const lent = readOnly ? { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(folder, "objects")) } : {};
  return { root, folder, readOnly, scratch: root, env: { ...Object.fromEntries(own), ...lent, GIT_DIR: root } };
}

/** Calls `use` with the path of a temporary file or folder, which is gone afterwards. */
export function withScratch<T>({ scratch }: Objects, use: (path: string) => T): T {
  const path = draftOf(join(scratch, "scratch"));
  try {
    return use(path);
  } finally {
    rmSync(path, { recursive: true, force: true });
  }
}
