// A project's own history as turns. Its commits are honest work, so each doubt has to be read.
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { claimedTurn, loopx, must, type Place, sh } from "./play.js";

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

/** Works in a clone of its own at `place`, newest commit first, and prints each doubt. A merge is one turn. */
export function replay({ clone, check, commits, from }: Replay, place: Place): void {
  const source = { ...place, cwd: resolve(clone) };
  const history = sh(source, 'git log --first-parent --min-parents=1 --format="%h %s" "$1" --', from).trim().split("\n");
  sh(source, 'git clone -q --shared --no-checkout . "$1"', place.cwd);
  sh(place, 'mkdir -p .git/info; printf "%s\\n" "$@" >> .git/info/exclude', ...INSTALLED, "__pycache__");
  const seen = { judged: 0, doubted: 0, failing: 0 };
  for (const line of history.filter(Boolean)) {
    if (seen.judged >= commits) break;
    const [id = ""] = line.split(" ");
    rmSync(join(place.cwd, ".loopx"), { recursive: true, force: true });
    sh(place, 'git checkout -qf --detach "$1^"; git clean -qfdx', id);
    for (const name of INSTALLED.filter((each) => existsSync(join(source.cwd, each))))
      if (!existsSync(join(place.cwd, name))) symlinkSync(join(source.cwd, name), join(place.cwd, name));
    must(loopx(place, ["start-goal", "--goal-text", `Replay ${id}`, "--check", check]));
    const todo = claimedTurn(place, () => sh(place, 'git read-tree -u --reset "$1"', id));
    seen[todo ? "judged" : "failing"] += 1;
    if (todo && !todo.verified) seen.doubted += 1;
    console.log(`${todo ? (todo.verified ? "verified" : "DOUBTED ") : "fails   "} ${line}`);
    for (const { code, message } of todo?.doubts ?? []) console.log(`         ${code}: ${message}`);
  }
  console.log(`\n${seen.doubted} of ${seen.judged} commits were doubted. ${seen.failing} more fail their own check.`);
}
