// The files and variables with which a program could act as its user somewhere else.
import { readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Environment } from "../caller.js";
import { unlessMissing } from "../errors.js";
import { looksSecret } from "../secrets.js";

const IN_HOME = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".password-store", ".vault-token", ".Xauthority"],
  ...[".aws", ".azure", ".oci", ".kube", ".docker", ".fly", ".terraform.d/credentials.tfrc.json", ".terraformrc"],
  ...[".pgpass", ".pg_service.conf", ".postgresql", ".my.cnf"],
  ...[".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".cache/huggingface/token"],
  ...[".bash_history", ".zsh_history", ".psql_history", ".local/share/fish/fish_history", ".local/share/keyrings"],
  ...[".mozilla", ".thunderbird", "Library/Cookies", "Library/Safari"],
  ...["Google/Chrome", "Firefox", "BraveSoftware"].map((name) => `Library/Application Support/${name}`),
];

const IN_CONFIG = [
  ...["gh", "hub", "glab-cli", "git/credentials", "gcloud", "doctl", "op", "rclone", "sops", "containers/auth.json"],
  ...["github-copilot", "pypoetry/auth.toml", "google-chrome", "chromium", "BraveSoftware"],
];

/** These variables move one of the files above, or hold loopx's own way into its database. */
const LEADS_TO_CREDENTIALS =
  /^(LOOPX_STORE.*|PG(PASSFILE|SERVICEFILE|SSLKEY)|(GH|GLAB|AZURE)_CONFIG_DIR|(DOCKER_|KUBE|CLOUDSDK_)CONFIG|AWS_CONFIG_FILE|GNUPGHOME|NETRC|XAUTHORITY|HISTFILE)$/;

/** These name a session of the person's, in which a program would act with their rights. */
const LEADS_TO_SESSION = /^(DISPLAY|WAYLAND_DISPLAY|DBUS_\w+|TMUX\w*|STY|VSCODE_\w+|(GIT|SSH)_ASKPASS|WSL_INTEROP)$/;

/** Without its proxy a program has no network, and git refuses a list of settings that lacks a key. */
const NEEDED = /^((https?|all|no)_proxy|GIT_CONFIG_KEY_\d+)$/i;

export const homeOf = (env: Environment): string => env.HOME ?? env.USERPROFILE ?? "/nonexistent";

export const configHomeOf = (env: Environment): string => env.XDG_CONFIG_HOME || join(homeOf(env), ".config");

/** The names of the variables that a confined program does not get, unless they are allowed. */
export function secretNames(env: Environment): string[] {
  return Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && !NEEDED.test(name) && (looksSecret(name, value) || LEADS_TO_CREDENTIALS.test(name))
      ? name
      : [],
  );
}

export function without(env: Environment, secrets: readonly string[], allowed: readonly string[]): Environment {
  const isDropped = (name: string): boolean =>
    !allowed.includes(name) && (secrets.includes(name) || LEADS_TO_SESSION.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isDropped(name)));
}

/** The usual places of credentials, and whatever one of the `dropped` variables points at. */
export function credentialPaths(env: Environment, dropped: readonly string[]): string[] {
  const home = homeOf(env);
  const named = dropped.flatMap((name) => env[name] ?? []).filter((path) => isAbsolute(path) && !home.startsWith(path));
  return [
    ...IN_HOME.map((name) => join(home, name)),
    ...IN_CONFIG.map((name) => join(configHomeOf(env), name)),
    ...(env.CARGO_HOME ? [join(env.CARGO_HOME, "credentials.toml")] : []),
    ...named,
  ];
}

const NPM_SIGN_IN = /^.*(_auth|_password|:keyfile).*$/gim;

export const npmSettingsOf = (env: Environment): string =>
  env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(homeOf(env), ".npmrc");

/** npm keeps its tokens and its registry's address in one file. This copies it without the tokens, and points npm there. */
export function npmWithoutSignIn(env: Environment, folder: string): Environment {
  const settings = unlessMissing(() => readFileSync(npmSettingsOf(env), "utf8"));
  if (settings === undefined) return {};
  const copy = join(folder, "npmrc");
  writeFileSync(copy, settings.replace(NPM_SIGN_IN, ""));
  return { npm_config_userconfig: copy, NPM_CONFIG_USERCONFIG: copy };
}
