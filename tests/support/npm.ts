// What npm needs to reach its registry, passed by name so that nothing else is inherited.
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const NETWORK_SETTINGS = [
  "NODE_EXTRA_CA_CERTS",
  "npm_config_registry",
  "NPM_CONFIG_REGISTRY",
  "npm_config_cafile",
  "HTTPS_PROXY",
  "https_proxy",
  "NO_PROXY",
  "no_proxy",
];

export function npmEnv(home: string) {
  return {
    ...Object.fromEntries(NETWORK_SETTINGS.map((name) => [name, process.env[name]])),
    PATH: [dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"].join(":"),
    HOME: home,
    npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
    npm_config_cache: process.env.npm_config_cache ?? join(homedir(), ".npm"),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
}
