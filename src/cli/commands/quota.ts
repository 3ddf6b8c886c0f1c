import { count } from "../../kernel/words.js";
import { type ShouldRunInput, shouldRun } from "../../operations/status/should-run.js";
import { exitCodeOf } from "../../operations/views/packet.js";
import { type Command, command, type Flags, lazy } from "../../terminal/command.js";
import { QUOTA_FLAGS } from "../../terminal/quota-flags.js";
import { published } from "../output.js";
import { renderPacket } from "../render/packet.js";
import { quotaLine, renderQuota } from "../render/quota.js";

const operations = () => import("../../operations/goals/quota.js");

export const USAGE_FLAGS: Flags = {
  "--tokens <n>": "the turn's total tokens",
  "--cost-usd <x>": "the turn's total cost",
};

export const commands: Command[] = [
  command({
    name: "quota should-run",
    summary: "Decide whether a turn may run: exit 0 yes, 10 wait, 11 ask, 12 stop",
    flags: { "--no-poll": "do not poll the monitors that are due" },
    examples: ["loopx quota should-run && loopx todo claim"],
    run: async (session, input: ShouldRunInput) => published(session, await shouldRun(session, input)),
    text: renderPacket,
    exitCode: exitCodeOf,
  }),
  command({
    name: "quota spend-slot",
    summary: "Settle the turn that was written back",
    flags: { "--slots <n>": "how many turns of the quota it counts as (default 1)", ...USAGE_FLAGS },
    writes: true,
    run: lazy(operations, "spendSlot"),
    text: ({ spent, turn_id, quota }) =>
      `${spent ? `Charged ${count(spent, "turn")} for` : "Nothing is due for"} ${turn_id}: ${quotaLine(quota)}.`,
  }),
  command({
    name: "quota status",
    summary: "Show what has been spent, and the limits",
    run: lazy(operations, "quotaStatus"),
    text: ({ quota }) => renderQuota(quota),
  }),
  command({
    name: "quota set",
    summary: 'Change limits; "none" removes one, and only a person may loosen',
    flags: QUOTA_FLAGS,
    examples: ["loopx quota set --window-turns 40 --max-cost-usd 25", "loopx quota set --max-tokens none"],
    writes: true,
    run: lazy(operations, "setQuota"),
    text: ({ quota }) => renderQuota(quota),
  }),
];
