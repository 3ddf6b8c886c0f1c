// The foot of a terminal while turns run: a line for each, with its todo, time, spend and latest action.
import { SECOND_MS } from "../kernel/limits.js";
import { duration } from "../kernel/words.js";
import type { Activity } from "../runner/activity.js";
import { plain } from "../system/text.js";
import { STDERR, write } from "../terminal/streams.js";

/** With wrapping off, the terminal cuts a long line itself, so each takes exactly one row. */
const unwrapped = (text: string): string => `\x1b[?7l\x1b[2m${text}\x1b[22m\x1b[?7h\n`;

function line({ turn, todo, startedAt, tokens, costUsd, action }: Activity): string {
  const elapsed = duration(Math.max(1, Math.round((Date.now() - startedAt) / SECOND_MS)) * SECOND_MS);
  const spend = [tokens && `${tokens.toLocaleString("en")} tokens`, costUsd && `$${costUsd.toFixed(2)}`];
  return plain([turn, todo, elapsed, ...spend, action?.slice(0, 300)].filter(Boolean).join("  "));
}

export interface LiveView {
  log(text: string): void;
  watch(running: Activity[]): void;
  close(): void;
}

export function liveView(): LiveView {
  let running: Activity[] = [];
  let rows = 0;
  let midLine = false;
  const draw = (text = ""): void => {
    if (text) midLine = !text.endsWith("\n");
    const foot = midLine ? [] : running.map(line);
    write(STDERR, `${rows > 0 ? `\x1b[${rows}A\r\x1b[J` : ""}${text}${foot.map(unwrapped).join("")}`);
    rows = foot.length;
  };
  const timer = setInterval(draw, SECOND_MS).unref();
  return {
    log: draw,
    watch(now) {
      running = now;
      draw();
    },
    close() {
      clearInterval(timer);
      running = [];
      draw();
    },
  };
}
