import { NODE_TEST_END } from "./node-test.js";
import { add, type Counter, type Tally, tally } from "./tally.js";

export const countTap: Counter = (lines) => {
  const runs: Tally[] = [];
  let open: { run: Tally; plan?: number; seen: number } | undefined;
  const close = (): void => {
    if (open)
      runs.push({ ...open.run, failed: open.run.failed + Math.max(0, (open.plan ?? open.seen + 1) - open.seen) });
    open = undefined;
  };
  for (const line of lines) {
    const plan = /^1\.\.(\d{1,9})(?: #.*)?$/.exec(line);
    const point = /^(not )?ok \d+(?: -)? ?(.*)/.exec(line);
    if (NODE_TEST_END.test(line)) open = undefined;
    else if (/^TAP version \d+$/.test(line) || (plan && open?.plan !== undefined)) {
      close();
      open = { run: tally(), seen: 0 };
    }
    if (plan) open = { run: tally(), seen: 0, ...open, plan: Number(plan[1]) };
    if (point && open) {
      open.seen += 1;
      add(open.run, /# (?:skip|todo)/i.test(line) ? "skipped" : point[1] ? "failed" : "passed", point[2]);
    }
  }
  close();
  return runs;
};
