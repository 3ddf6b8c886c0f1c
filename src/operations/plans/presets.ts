import { existsSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { errnoOf, usageError } from "../../system/errors.js";
import { PLAN_FILE } from "../core/first-step.js";
import { type InputOf, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { extensionPresets } from "../extensions/extensions.js";
import { PATTERNS, type Preset } from "./patterns.js";

/** The built-in presets, and those of each workflow. */
async function presetsOf(session: Session): Promise<Preset[]> {
  const modules = await Promise.all(session.workflows.map((workflow) => workflow.loadPresets?.()));
  return [...PATTERNS, ...modules.flatMap((module) => module?.presets ?? []), ...extensionPresets(session)];
}

export async function listPresets(session: Session): Promise<{ presets: Omit<Preset, "plan">[] }> {
  return { presets: (await presetsOf(session)).map(({ name, summary }) => ({ name, summary })) };
}

const writeInput = () => object({ name: text(), output: optional(text()) });
export type WritePresetInput = InputOf<typeof writeInput>;

export async function writePreset(
  session: Session,
  input: WritePresetInput,
): Promise<{ preset: string; file: string; plan: string; written: boolean }> {
  const { name, output } = parse(writeInput(), input);
  const presets = await presetsOf(session);
  const preset = presets.find((candidate) => candidate.name === name);
  const names = presets.map((candidate) => candidate.name).join(", ");
  if (!preset) throw usageError(`There is no preset "${name}". The presets are ${names}.`, "loopx preset list");
  const file = output === undefined ? resolve(session.project.workspace, PLAN_FILE) : resolve(session.cwd, output);
  const header = `# ${preset.summary}.\n# Replace each <fill in …>, look with "loopx apply --dry-run", then run "loopx apply".\n`;
  const taken = usageError(`${file} exists already and was left as it is. Name another file with --output.`);
  if (existsSync(file)) throw taken;
  try {
    if (!session.dryRun) writeFileSync(file, header + preset.plan, { flag: "wx" });
  } catch (error) {
    throw errnoOf(error) === "EEXIST" ? taken : error;
  }
  return { preset: name, file, plan: header + preset.plan, written: !session.dryRun };
}
