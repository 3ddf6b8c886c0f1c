// Tokens and cost are charged when a turn ends. A meter counts them while it runs, so that a limit stops the turn itself.
import { windowUse } from "../kernel/goal/quota.js";
import type { Turn, Usage } from "../kernel/model.js";
import type { State } from "../kernel/state.js";
import type { Session } from "../operations/core/session.js";
import { noteUsage } from "./unbilled.js";

interface Seen {
  state: State;
  now: number;
}

/** The meters of each run. A team's turns all draw on the same limits. */
const running = new WeakMap<object, Set<Meter>>();

export class Meter {
  private spent: Usage = {};
  private readonly peers: Set<Meter>;

  constructor(
    private readonly session: Session,
    private readonly turn: Turn,
    private seen: Seen,
    private readonly onLimit: () => void,
  ) {
    this.peers = running.get(session.connection) ?? new Set();
    running.set(session.connection, this.peers.add(this));
  }

  /** Takes the turn's totals so far. */
  note({ tokens, costUsd }: Usage): void {
    const sound = (figure: number | undefined): number | undefined =>
      Number.isFinite(figure) && Number(figure) >= 0 ? figure : undefined;
    const counted = sound(tokens);
    const spent = { tokens: counted && Math.round(counted), costUsd: sound(costUsd) };
    if (spent.tokens !== this.spent.tokens || spent.costUsd !== this.spent.costUsd)
      noteUsage(this.session, this.turn, spent);
    this.spent = spent;
    this.see(this.seen);
  }

  /** Takes the state as it is now, in which other turns may have been charged, or a limit changed. */
  see(seen: Seen): void {
    this.seen = seen;
    if (this.isOver("tokens", "maxTokens", "windowTokens") || this.isOver("costUsd", "maxCostUsd", "windowCostUsd"))
      this.onLimit();
  }

  /** A worker that was stopped may give no figures of its own. */
  atLeastSpent<Result extends Usage>(result: Result): Result {
    return { ...result, tokens: result.tokens ?? this.spent.tokens, costUsd: result.costUsd ?? this.spent.costUsd };
  }

  close(): void {
    this.peers.delete(this);
  }

  private isOver(
    field: keyof Usage,
    life: "maxTokens" | "maxCostUsd",
    window: "windowTokens" | "windowCostUsd",
  ): boolean {
    const { state, now } = this.seen;
    const goal = state.goals.get(this.turn.goal);
    if (!goal || !this.spent[field]) return false;
    const uncharged = [...this.peers]
      .filter(({ turn }) => turn.goal === goal.id)
      .reduce(
        (sum, { turn, spent }) => sum + Math.max(0, (spent[field] ?? 0) - (state.turns.get(turn.id)?.[field] ?? 0)),
        0,
      );
    return (
      (goal.spent[field] ?? 0) + uncharged >= (goal.quota[life] ?? Infinity) ||
      (windowUse(state, goal, now)[field] ?? 0) + uncharged >= (goal.quota[window] ?? Infinity)
    );
  }
}
