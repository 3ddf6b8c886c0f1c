import { acpClient } from "../acp/client.js";

export const client = acpClient({
  args: ["--acp"],
  modelFlag: "--model",
  sizesEachRequest: true,
  retry: /^\[Retry \d+\/\d+] (.+)\. Retrying in /s,
});
