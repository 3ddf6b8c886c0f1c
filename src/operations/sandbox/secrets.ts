// What no confined program may read.
import { dirname, resolve } from "node:path";
import { HOSTS } from "../../hosts/hosts.js";
import type { Goal } from "../../kernel/model.js";
import { isWithin } from "../../system/paths.js";
import { credentialPaths, homeOf } from "../../system/sandbox/credentials.js";
import { TURN_FOLDERS } from "../../system/sandbox/turn-folder.js";
import { requireUserPath } from "../../system/user-state.js";
import type { Session } from "../core/session.js";

/** loopx's own: the state, the user's state folder with its notification targets, and the folders of other turns. */
export function ownSecrets({ project: { root, stateDir }, env }: Session): string[] {
  return [stateDir, dirname(dirname(requireUserPath("caches", { root, env }))), TURN_FOLDERS];
}

/** The person's credentials, with every agent host's sign-in. `dropped` are the variables that the program does not get. */
export async function personsSecrets({ env }: Session, dropped: readonly string[]): Promise<string[]> {
  const homes = await Promise.all(Object.values(HOSTS).map(async (host) => (await host.loadHome?.())?.(env)));
  const ofHosts = homes.flatMap((home) => (home ? [...home.signIn, ...(home.secretSettings ?? [])] : []));
  return [...credentialPaths(env, dropped), ...ofHosts];
}

const SYSTEM = /^\/(usr|s?bin|lib\w*|etc|dev|proc|sys|nix|System|Library)(\/|$)|\/s?bin\/[^/]+$|^\/(var\/)?tmp$/;

/** The files outside the workspace that the goal's hidden check names and its open check does not, apart from programs. */
export function hiddenCheckFiles({ project, env }: Session, { hiddenCheck, check }: Goal): string[] {
  const home = homeOf(env);
  const words = hiddenCheck?.command.match(/[^\s'";&|<>()=]*\/[^\s'";&|<>()*]*/g) ?? [];
  return words
    .filter((word) => !check?.command.includes(word))
    .map((word) =>
      resolve(
        project.root,
        word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => home),
      ),
    )
    .filter((path) => !SYSTEM.test(path) && !isWithin(project.root, path))
    .filter((path) => ![home, project.root, project.workspace].some((needed) => isWithin(path, needed)));
}
