// Holds the checkpoints against what the agents wrote: turns can be shown and taken back, until their time is over.
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LoopxError } from "../../src/index.js";
import { CHECKPOINT_DAYS, DAY_MS } from "../../src/kernel/limits.js";
import type { Edit, World } from "./world.js";

/** `diff` and `undo` read the whole history, so only this many turns are tried. */
const SAMPLE = 20;
const LATER = "later";

/** Spread evenly, with the first and the last. */
function sampleOf<T>(items: T[], size: number): T[] {
  const places = Array.from({ length: size }, (_, n) => Math.round((n * (items.length - 1)) / (size - 1)));
  return [...new Set(places)].flatMap((place) => items[place] ?? []);
}

function objectsOf(world: World): string[] {
  const folder = join(world.root, ".loopx", "checkpoints", "objects");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile());
}

/** Git dates objects by the real clock, and pruning spares young ones. This dates the new ones by the world's clock. */
export function ageCheckpoints(world: World): void {
  for (const path of objectsOf(world))
    if (statSync(path).mtimeMs > world.now) utimesSync(path, world.now / 1000, world.now / 1000);
}

/** The call's result, or the code of loopx's error. */
async function orCode<T>(call: Promise<T>): Promise<T | string> {
  return call.catch((error: unknown) => {
    if (error instanceof LoopxError) return error.code;
    throw error;
  });
}

async function notShown(world: World, { turn, file, text }: Edit): Promise<string[]> {
  const diff = await orCode(world.owner.diff({ id: turn }));
  if (typeof diff === "string") return [`diff ${turn}: ${diff}`];
  const isExact = diff.files.map(({ path }) => path).join() === file && diff.patch?.endsWith(`\n+${text}`);
  return isExact ? [] : [`diff ${turn} is not its edit of ${file}`];
}

/** The todo made its file and changed no other, so an undo removes it, and undoing that brings it back. */
async function notTakenBack(world: World, { todo, file, text }: Edit): Promise<string[]> {
  const path = join(world.root, file);
  const result = await orCode(world.owner.undo({ id: todo }));
  if (typeof result === "string") return [`undo ${todo}: ${result}`];
  const wasRemoved = !existsSync(path) && result.undo.files.join() === file;
  await world.owner.undo({ id: result.undo.id });
  const isBack = existsSync(path) && readFileSync(path, "utf8") === text;
  return wasRemoved && isBack ? [] : [`undo ${todo} did not remove ${file} alone and put it back`];
}

export async function judgeCheckpoints(world: World, size = SAMPLE): Promise<Record<"shown" | "takenBack", string[]>> {
  const faults = { shown: [] as string[], takenBack: [] as string[] };
  const { edits } = world.told;
  const lastOfEach = new Map(edits.filter(({ todo, file }) => file === todo).map((edit) => [edit.todo, edit]));
  if (lastOfEach.size === 0) faults.takenBack.push("no todo had a file of its own");
  for (const edit of sampleOf(edits, size)) faults.shown.push(...(await notShown(world, edit)));
  for (const edit of sampleOf([...lastOfEach.values()], size))
    faults.takenBack.push(...(await notTakenBack(world, edit)));
  return faults;
}

/**
 * Ends the goal, and takes one turn a day on another until the first one's checkpoints are due to go.
 * Gives the count of git's objects before and after.
 */
export async function judgePruning(world: World): Promise<{ faults: string[]; before: number; after: number }> {
  const { owner, told } = world;
  const oldest = told.edits[0] as Edit;
  const before = objectsOf(world).length;
  await owner.abandonGoal({ note: "The service is retired" });
  await owner.startGoal({ goalText: "Keep a diary", goalId: LATER });
  const agent = world.open("diarist");
  const faults: string[] = [];
  const later: Edit[] = [];
  for (let day = 1; day <= CHECKPOINT_DAYS + 3; day++) {
    ageCheckpoints(world);
    world.advance(DAY_MS);
    const todo = `diary-${day}`;
    await owner.addTodo({ goalId: LATER, id: todo, text: `Write up day ${day}` });
    const { turn } = await agent.claimTodo({ goalId: LATER, todoId: todo });
    const edit = { turn: turn.id, todo, file: todo, text: `Day ${day}\n` };
    writeFileSync(join(world.root, edit.file), edit.text);
    await agent.completeTodo({ goalId: LATER, note: "Written" });
    later.push(edit);
    if (day === CHECKPOINT_DAYS - 1) faults.push(...(await notShown(world, oldest)));
  }
  if ((await orCode(owner.diff({ id: oldest.turn }))) !== "checkpoint_missing")
    faults.push(`${oldest.turn} was not pruned`);
  for (const edit of sampleOf(later, 2))
    faults.push(...(await notShown(world, edit)), ...(await notTakenBack(world, edit)));
  return { faults, before, after: objectsOf(world).length };
}
