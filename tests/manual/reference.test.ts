import { expect, test } from "vitest";
import { commandReference } from "../../scripts/reference.js";

test("the command reference is what the commands say; `npm run docs` rewrites it", async () => {
  await expect(await commandReference()).toMatchFileSnapshot("../../docs/commands.md");
});
