/** For each node, the nodes that it waits for. */
export type Waits = Map<string, string[]>;

/**
 * Takes waits out until no cycle is left that has one which `mayCut` allows, and returns them. It does not recurse, so
 * a long chain cannot overflow the stack.
 */
export function cutCycles(waits: Waits, mayCut: (from: string, to: string) => boolean): [string, string][] {
  const cuts: [string, string][] = [];
  const cleared = new Set<string>();
  const depths = new Map<string, number>();
  for (const start of waits.keys()) {
    const path = [{ node: start, after: waits.get(start) ?? [], next: 0 }];
    for (let top = path.at(-1); top && !cleared.has(start); top = path.at(-1)) {
      depths.set(top.node, path.length - 1);
      const node = top.after[top.next++];
      if (node === undefined) {
        cleared.add(top.node);
        depths.delete(top.node);
        path.pop();
        continue;
      }
      const depth = depths.get(node);
      if (depth === undefined) {
        if (!cleared.has(node)) path.push({ node, after: waits.get(node) ?? [], next: 0 });
        continue;
      }
      const index = path.findLastIndex(
        (step, at) => at < depth || mayCut(step.node, step.after[step.next - 1] as string),
      );
      const step = index >= depth ? path[index] : undefined;
      if (!step) continue;
      cuts.push([step.node, step.after.splice(--step.next, 1)[0] as string]);
      for (const left of path.splice(index + 1)) depths.delete(left.node);
    }
  }
  return cuts;
}
