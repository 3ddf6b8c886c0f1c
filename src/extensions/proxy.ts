// Sends a provider's HTTP requests through the proxy that its environment names. Node 20's own fetch ignores one.
import { PROXY_VARIABLES } from "./protocol.js";

export async function useProxy(): Promise<void> {
  if (!PROXY_VARIABLES.some((name) => process.env[name])) return;
  const { EnvHttpProxyAgent, fetch, setGlobalDispatcher } = await import("undici");
  // The agent warns that it is experimental, and loopx quotes a provider's stderr when a call fails.
  process.removeAllListeners("warning");
  // A newer Node's own fetch does not see this version's dispatcher, and would go round the proxy.
  Object.assign(globalThis, { fetch });
  try {
    setGlobalDispatcher(new EnvHttpProxyAgent());
  } catch {
    // The value is left out, since it may hold a password.
    throw new Error("HTTPS_PROXY and HTTP_PROXY need a URL, such as http://proxy.example:3128.");
  }
}
