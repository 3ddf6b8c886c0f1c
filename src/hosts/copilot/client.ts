import { acpClient } from "../acp/client.js";

export const client = acpClient({
  args: ["--acp", "--no-auto-update"],
  modelFlag: "--model",
  sizesEachRequest: true,
  stopsAtDenial: true,
  notice: /^(Info|Warning): /,
  errorInText: /^Error: (.+)/s,
});
