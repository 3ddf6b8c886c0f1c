// Long output on a terminal goes through the pager that the person has chosen for git.
import { spawnSync } from "node:child_process";
import { type Place, tryGit } from "../system/git.js";
import { posixCommand } from "../system/platform/shell.js";
import { interruptSignal, STDOUT, write } from "./streams.js";

/** What a shell exits with when it cannot find or start a program. */
const NOT_STARTED = [126, 127];

/** `pager.diff` is a switch or a command. Among commands, only GIT_PAGER outranks it. */
function pagerFor(place: Place): string | undefined {
  const ask = (...args: string[]): string => tryGit(place, args).stdout.trim();
  const asSwitch = ask("config", "--type=bool", "pager.diff");
  if (asSwitch === "false") return undefined;
  const own = asSwitch || place.env.GIT_PAGER !== undefined ? "" : ask("config", "pager.diff");
  const pager = own || ask("var", "GIT_PAGER");
  return pager === "" || pager === "cat" ? undefined : pager;
}

/** Shows the text as `git diff` would, and returns when the reader has left the pager. */
export function page(place: Place, text: string): void {
  const pager = pagerFor(place);
  if (pager) {
    // Ctrl-C is a key of the pager's, so it must not end this process and leave the pager behind.
    interruptSignal();
    const [program, ...args] = posixCommand(pager);
    const { status, pid } = spawnSync(program, args, {
      // As under git, the pager shows colours and stays away when the text fits the screen.
      env: { LESS: "FRX", LV: "-c", ...place.env },
      input: text,
      stdio: ["pipe", "inherit", "inherit"],
    });
    if (pid && !NOT_STARTED.includes(status ?? 0)) return;
  }
  write(STDOUT, text);
}
