// One call to an extension: a request on its stdin, and one JSON object on its stdout.

export interface Request {
  protocol: 1;
  /** A readback asks whether the effect of the same name, with the same input, has happened. */
  kind: "probe" | "effect" | "readback" | "command";
  name: string;
  input: Record<string, unknown>;
  /** The effect's key, which suits an idempotency token. */
  key: string | null;
  /** The workspace's commit. */
  head: string | null;
  permissions: string[];
  /** A folder of its own for what only saves time, such as ETags. */
  cache_dir: string;
}

export interface Reply {
  /** For people. A monitor's --until and --fail-on are tested against it. */
  output?: string;
  /** For programs. */
  data?: unknown;
  /** From a probe: each becomes a todo, once for its key. */
  todos?: { key: string; text: string; note?: string }[];
  /** A readback's answer to whether the effect happened. It is absent if the provider could not tell. */
  happened?: boolean;
  /** It failed. From an effect this means that it is sure that nothing happened; if unsure, exit without a reply. */
  error?: string;
}

/**
 * The providers that ship with loopx get these beside their manifest's `env`. They say how this machine reaches the
 * network and not what a provider may do, so they are no part of a grant.
 */
export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"];
