// One run of the real clients through a usage limit and an outage.
import { expect, it } from "vitest";
import { Rig } from "./rig.js";

it("falls back at a limit, returns after its reset, and loses no slot to an outage", async () => {
  let resetAt: number | undefined;
  const rig = await Rig.create(({ host, context }) => {
    const todo = /## Todo (\w+)/.exec(context)?.[1];
    const work = [`touch ${todo}`, "loopx todo complete --note Made"];
    // Codex is still at work when the limit ends.
    if (host === "codex") return [`until [ $(date +%s) -gt ${resetAt} ]; do sleep 0.2; done`, ...work];
    if (todo === "c") return [{ status: 500, error: { type: "api_error", message: "Internal server error" } }];
    if (resetAt !== undefined) return work;
    resetAt = Math.ceil(Date.now() / 1000) + 8;
    const headers = {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": String(resetAt),
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    };
    return [{ status: 429, error: { type: "rate_limit_error", message: "Usage limit reached" }, headers }];
  });
  rig.goal();
  for (const id of ["a", "b", "c"]) rig.add(`Make ${id}`, "--id", id, "--check", `test -f ${id}`);
  // Only a subscriber is told when a limit ends.
  const env = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy" };

  const { body, transcript } = await rig.drive(["--sandbox", "--host", "claude,codex"], { env });

  expect(
    body.turns.map(({ turn, worker }) => `${turn.host} ${turn.todo_id} ${worker}`),
    transcript,
  ).toEqual([
    "claude a rate_limited",
    "codex a succeeded",
    "claude b succeeded",
    "claude c outage",
    "codex c succeeded",
  ]);
  expect(body).toMatchObject({ reason: "confirm_closure", quota: { spent_slots: 3 } });
  expect(rig.ok(["gate", "list", "--all"]).gates).toEqual([]);
});
