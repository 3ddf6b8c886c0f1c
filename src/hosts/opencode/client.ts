import { acpClient } from "../acp/client.js";
import { gauge } from "./gauge.js";

const ASK = { "*": "ask" };

export const client = acpClient({
  args: ["acp"],
  // By default it runs everything unasked.
  toAsk: { OPENCODE_PERMISSION: JSON.stringify({ bash: ASK, edit: ASK, webfetch: "ask" }) },
  stopsAtDenial: true,
  gauge,
});
