import type { Flags } from "./command.js";

/** The flags of every command that sets a goal's quota. */
export const QUOTA_FLAGS: Flags = {
  "--window-turns <n>": "turns in a rolling window (default 100)",
  "--slots <n>": "another name for --window-turns",
  "--window <duration>": "the length of the window (default 24h)",
  "--window-tokens <n>": "tokens in the window",
  "--window-cost-usd <x>": "dollars in the window",
  "--max-turns <n>": "turns in the goal's whole life",
  "--max-tokens <n>": "tokens in its whole life",
  "--max-cost-usd <x>": "dollars in its whole life",
  "--deadline <time>": "when it stops and asks",
  "--share <x>": "its weight among goals (default 1)",
  "--stall-limit <n>": "turns without progress before a new plan is asked for (default 3)",
  "--todo-turns <n>": "turns on one todo before a person is asked (default 25)",
};
