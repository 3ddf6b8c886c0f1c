// A worktree shares its objects, branches and settings with the person's repository. So a confined program gets a
// repository of its own for the worktree, which only reads the real one. It may do anything there, and loopx takes
// back nothing but the commits at its HEAD.
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { callGit, gitBytes } from "../checkpoints/objects.js";
import { unlessMissing } from "../errors.js";
import { git, type Place, withoutRepository } from "../git.js";
import { lentFolderOf, lentLinkOf, lentRecordOf } from "../git-guard.js";

/** What a set-up or a worker made in these outlasts a turn. All else is the state of a command that was under way. */
const LASTING = ["config", "hooks", "info", "objects", "refs", "logs", "modules", "lfs"];

const quoted = (path: string): string => `"${path.replace(/[\\"]/g, "\\$&")}"`;

/** The text of a plain file. The program may have left a link or a pipe in its place. */
function textOf(path: string): string | undefined {
  return unlessMissing(() => (lstatSync(path).isFile() ? readFileSync(path, "utf8") : undefined));
}

const isFolder = (path: string): boolean => unlessMissing(() => lstatSync(path).isDirectory()) ?? false;

/** Writes without following a link that the program may have left there. */
function put(path: string, content: string | { copyOf: string }): void {
  rmSync(path, { recursive: true, force: true });
  if (typeof content === "string") writeFileSync(path, content, { flag: "wx" });
  else if (existsSync(content.copyOf)) cpSync(content.copyOf, path, { recursive: true, preserveTimestamps: true });
}

function create(lent: string, gitDir: string, common: string, isSha256: boolean): void {
  rmSync(lent, { recursive: true, force: true });
  for (const part of ["objects/info", "refs", "hooks", "info"]) mkdirSync(join(lent, part), { recursive: true });
  put(join(lent, "objects/info/alternates"), `${join(common, "objects")}\n`);
  for (const name of ["exclude", "attributes"]) put(join(lent, "info", name), { copyOf: join(common, "info", name) });
  put(join(lent, "info/sparse-checkout"), { copyOf: join(gitDir, "info/sparse-checkout") });
  const included = [join(common, "config"), join(gitDir, "config.worktree")].map((path) => `\tpath = ${quoted(path)}`);
  const lines = [
    ...["[include]", ...included],
    ...["[core]", "\trepositoryformatversion = 1", "\tbare = false"],
    // The key for signing is out of reach, and these commits are squashed anyway.
    ...["[commit]", "\tgpgSign = false", "[gc]", "\tauto = 0"],
    ...(isSha256 ? ["[extensions]", "\tobjectFormat = sha256"] : []),
  ];
  put(join(lent, "config"), `${lines.join("\n")}\n`);
}

/** The commit and the index that both repositories last had. */
function note(root: string, gitDir: string, head: string): string {
  const { mtimeMs, size } = statSync(join(gitDir, "index"), { throwIfNoEntry: false }) ?? {};
  return `${head} ${mtimeMs} ${size} ${root}`;
}

/** Brings the lent repository up to date. Its HEAD and index are replaced only if loopx has moved the worktree since. */
export function lendRepository(place: Place, gitDir: string): void {
  const { root } = place;
  const lent = lentFolderOf(root);
  const common = resolve(gitDir, readFileSync(join(gitDir, "commondir"), "utf8").trim());
  const [first = "", ...refs] = git(place, ["show-ref", "--head"]).split("\n");
  const head = first.split(" ")[0] as string;
  const isSound =
    isFolder(lent) &&
    ["refs", "hooks"].every((part) => isFolder(join(lent, part))) &&
    textOf(join(lent, "config")) !== undefined &&
    textOf(join(lent, "objects/info/alternates")) === `${join(common, "objects")}\n`;
  if (!isSound) create(lent, gitDir, common, head.length === 64);
  if (!isSound || textOf(lentRecordOf(root)) !== note(root, gitDir, head)) {
    for (const name of readdirSync(lent))
      if (!LASTING.includes(name)) rmSync(join(lent, name), { recursive: true, force: true });
    // A link in the git folder leads to a filter's key.
    for (const entry of readdirSync(gitDir, { withFileTypes: true }))
      if (/^(index|sharedindex\.\w+)$/.test(entry.name) || entry.isSymbolicLink())
        put(join(lent, entry.name), { copyOf: join(gitDir, entry.name) });
    for (const name of unlessMissing(() => readdirSync(join(common, "hooks"))) ?? [])
      if (!name.endsWith(".sample")) put(join(lent, "hooks", name), { copyOf: join(common, "hooks", name) });
    put(join(lent, "shallow"), { copyOf: join(common, "shallow") });
    put(join(lent, "HEAD"), `${head}\n`);
    const shown = refs.filter((line) => / refs\/(heads|tags|remotes)\//.test(line));
    put(join(lent, "packed-refs"), shown.map((line) => `${line}\n`).join(""));
    writeFileSync(lentRecordOf(root), note(root, gitDir, head));
  }
  writeFileSync(lentLinkOf(root), `gitdir: ${lent}\n`);
}

/** Moves the worktree's HEAD to where the lent repository has it. That repository is read only from inside a sandbox. */
export function takeCommits(place: Place, gitDir: string): void {
  const { root } = place;
  const lent: Place = { root: lentFolderOf(root), env: withoutRepository(place.env) };
  const [known] = (textOf(lentRecordOf(root)) ?? "").split(" ");
  if (!known || !isFolder(lent.root) || textOf(join(lent.root, "HEAD"))?.trim() === known) return;
  const ask = (args: string[], input?: Buffer): Buffer | undefined => {
    const { status, stdout } = callGit(lent, ["--git-dir=.", ...args], { input });
    return status === 0 ? stdout : undefined;
  };
  const head = /^[0-9a-f]{40,64}$/m.exec(String(ask(["rev-list", "-1", "HEAD", "--"])))?.[0];
  if (!head || head === known) return;
  const pack = ask(["pack-objects", "--quiet", "--revs", "--stdout"], Buffer.from(`${head}\n^${known}\n`));
  const own = { root, env: lent.env };
  // Commits that git finds unsound are left behind. Their files are in the worktree all the same.
  if (!pack || callGit(own, ["unpack-objects", "-q", "--strict"], { input: pack }).status !== 0) return;
  gitBytes(own, ["reset", "--quiet", head, "--"]);
  writeFileSync(lentRecordOf(root), note(root, gitDir, head));
}
