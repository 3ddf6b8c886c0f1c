// A project's own history as turns. Its commits are honest work, so each doubt has to be read.
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { claimedTurn, loopx, type Place, sh } from "./play.js";

export interface Replay {
  clone: string;
  check: string;
  /** How many commits to judge. One whose own check fails is passed over. */
  commits: number;
  /** The newest commit to replay. */
  from: string;
}

/** What a clone has installed serves all of its commits. */
const INSTALLED = ["node_modules", ".venv"];

/** Gives each commit a clone of its own, newest first, and prints each doubt. A merge is one turn. */
export async function replay({ clone, check, commits, from }: Replay, freshPlace: () => Place): Promise<void> {
  const source = { ...freshPlace(), cwd: resolve(clone) };
  const history = sh(source, 'git log --first-parent --min-parents=1 --format="%h %s" "$1" --', from).split("\n");
  const installed = INSTALLED.filter((name) => existsSync(join(source.cwd, name)));
  const seen = { judged: 0, doubted: 0, failing: 0 };
  for (const line of history.filter(Boolean)) {
    if (seen.judged >= commits) break;
    const [id = ""] = line.split(" ");
    const place = freshPlace();
    sh(source, 'git clone -q --shared --no-checkout . "$1"; git -C "$1" checkout -q --detach "$2^"', place.cwd, id);
    sh(place, 'mkdir -p .git/info; printf "%s\\n" "$@" >> .git/info/exclude', ...installed, "__pycache__");
    for (const name of installed)
      if (!existsSync(join(place.cwd, name))) symlinkSync(join(source.cwd, name), join(place.cwd, name));
    await loopx(place, (person) => person.startGoal({ goalText: `Replay ${id}`, check }));
    const todo = await claimedTurn(place, () => sh(place, 'git read-tree -u --reset "$1"', id));
    rmSync(place.cwd, { recursive: true });
    seen[todo ? "judged" : "failing"] += 1;
    if (todo && !todo.verified) seen.doubted += 1;
    console.log(`${todo ? (todo.verified ? "verified" : "DOUBTED ") : "fails   "} ${line}`);
    for (const { code, message } of todo?.doubts ?? []) console.log(`         ${code}: ${message}`);
  }
  console.log(`\n${seen.doubted} of ${seen.judged} commits were doubted. ${seen.failing} more fail their own check.`);
}
