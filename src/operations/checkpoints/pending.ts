// Undos whose files are not all in place yet. Each has a folder here, from before its commit until its last file.

import { readdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { HOUR_MS } from "../../kernel/limits.js";
import { UNDO_FACT } from "../../kernel/turn/undo.js";
import type { Store } from "../../store/store.js";
import type { Environment } from "../../system/caller.js";
import { applyPlan } from "../../system/checkpoints/restore.js";
import { bestEffort, unlessMissing } from "../../system/errors.js";
import type { Project } from "../../system/project.js";
import { UNDOING_FOLDER } from "../../system/project.js";

/** A plan that is still not in the journal after this long was left by a command that died before its commit. */
const ABANDONED_MS = HOUR_MS;

export const plansFolder = ({ stateDir }: Project): string => join(stateDir, UNDOING_FOLDER);

/** Finishes each undo that the journal has. Every command does this before it looks at anything. */
export async function finishUndos(project: Project, env: Environment, store: Store): Promise<void> {
  const plans = plansFolder(project);
  const { facts } = (await store.read({ facts: "all" })).state;
  const undos = [...facts.values()].filter(({ kind }) => kind === UNDO_FACT);
  const committed = new Set(undos.map(({ data }) => (data as { plan: string }).plan));
  for (const name of unlessMissing(() => readdirSync(plans)) ?? []) {
    const folder = join(plans, name);
    if (committed.has(name)) applyPlan(folder, project.root, env);
    else if (Date.now() - (unlessMissing(() => statSync(folder).mtimeMs) ?? 0) > ABANDONED_MS)
      rmSync(folder, { recursive: true, force: true });
  }
  // It fails while another undo is being prepared.
  await bestEffort(() => rmdirSync(plans));
}
