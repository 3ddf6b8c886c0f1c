import { brief, count, listed } from "../../kernel/words.js";
import type { Applied, PlanChange } from "../../operations/plans/apply.js";
import type { Value } from "../../operations/plans/entries.js";
import type { WritePresetInput } from "../../operations/plans/presets.js";
import { type Command, command, lazy } from "../../terminal/command.js";

const shown = (value: Value | null): string => (Array.isArray(value) ? value.join(", ") : String(value ?? "none"));

function changeLines({ action, kind, id, fields }: PlanChange): string[] {
  // Commands are shown whole: this is where a person reads what a plan would run.
  const lines = fields.map(({ key, from, to }) => {
    const value = (given: Value | null): string => (key === "note" ? brief(shown(given)) : shown(given));
    return `    ${key}: ${action === "add" ? "" : `${value(from)} → `}${value(to)}`;
  });
  return [`${action === "add" ? "+" : "~"} ${kind} ${id}`, ...lines];
}

function renderApplied({ goal_id, changes, not_in_plan, skipped }: Applied): string {
  return [
    ...changes.flatMap(changeLines),
    ...skipped,
    ...(not_in_plan.length > 0 ? [`Kept, though not in the plan: ${listed(not_in_plan)}. --prune cancels them.`] : []),
    changes.length > 0 ? `${count(changes.length, "change")} to ${goal_id}.` : `Nothing to change in ${goal_id}.`,
  ].join("\n");
}

export const commands: Command[] = [
  command({
    name: "apply",
    summary: "Make the goal and its todos match a plan file (default loopx.yaml)",
    args: { file: "[file]" },
    flags: { "--prune": "cancel the goal's unfinished todos that the file does not have" },
    examples: ["loopx apply --dry-run"],
    writes: true,
    run: lazy(() => import("../../operations/plans/apply.js"), "applyPlan"),
    text: renderApplied,
  }),
  command({
    name: "export",
    summary: "Print the plan as YAML or a checklist, or the turns as CSV",
    flags: { "--markdown": "a checklist", "--csv": "one row for each turn, with its spend" },
    examples: ["loopx export > loopx.yaml"],
    run: lazy(() => import("../../operations/plans/export.js"), "exportPlan"),
    text: ({ content }) => content.replace(/\n$/, ""),
  }),
  command({
    name: "preset",
    summary: 'Write a loopx.yaml to start from; "preset list" shows the choices',
    args: { name: "[name]" },
    flags: { "--output <file>": "where to write it (default loopx.yaml)" },
    examples: ["loopx preset list", "loopx preset pull-request"],
    writes: true,
    async run(session, input: Partial<WritePresetInput>) {
      const { listPresets, writePreset } = await import("../../operations/plans/presets.js");
      const { name = "list" } = input;
      return name === "list" ? listPresets(session) : writePreset(session, { ...input, name });
    },
    text: (result) =>
      "presets" in result
        ? result.presets.map(({ name, summary }) => `${name.padEnd(14)} ${summary}`).join("\n")
        : result.written
          ? `The ${result.preset} preset is in ${result.file}. Fill in its blanks, then run "loopx apply".`
          : result.plan.trimEnd(),
  }),
];
