// The prd.json of a ralph loop: stories that are done one at a time, the lowest priority number first.
import { join } from "node:path";
import * as z from "zod/mini";
import { portablePath } from "../system/project.js";
import { fieldsOf, isRecord, label, labels, otherFields, PRIORITIES, prose, stateNamed, word } from "./fields.js";
import { listIn, membersOf, readJson } from "./json.js";
import type { Task } from "./links.js";
import { inQuotes } from "./report.js";
import { type Context, faultAt, isFile, type Reading, readText, type Source } from "./source.js";
import { itemsOf } from "./tracker.js";

const flag = z.nullish(z.union([z.boolean(), z.stringbool()]));
const STORY = z.object({
  id: label,
  title: label,
  description: prose,
  acceptanceCriteria: prose,
  acceptance_criteria: prose,
  priority: label,
  passes: flag,
  complete: flag,
  completed: flag,
  done: flag,
  status: word,
  dependencies: labels,
  dependsOn: labels,
});
const HEADER = z.object({ project: prose, projectName: prose, branchName: prose, description: prose });
/** Loops differ in what they call their list. */
const LISTS = ["userStories", "user_stories", "stories", "features", "tasks", "items"];

/** A story's place in the order, from a priority such as 3, "P1" or "high". */
function rankOf(priority: string | null | undefined): number {
  const named = PRIORITIES.indexOf(priority?.toLowerCase() ?? "");
  return named >= 0 ? named : Number(/\d+(\.\d+)?/.exec(priority ?? "")?.[0] ?? Number.MAX_VALUE);
}

async function read(file: string, { report, workspace }: Context): Promise<Reading> {
  const { root, value, locate } = await readJson(file);
  const name = LISTS.find((each) => listIn(root, each));
  const nodes = name ? listIn(root, name) : root.type === "array" ? root.children : undefined;
  if (!nodes) throw faultAt({ file }, 'there is no list of "userStories" here.');
  for (const [other] of membersOf(root)) {
    if (other !== name && !Object.hasOwn(HEADER.shape, other)) report.omit(file, "these fields were left out", other);
  }

  const stories = nodes.map((node): Task & { rank: number } => {
    const at = locate(node);
    const written = value(node);
    const raw = isRecord(written) ? written : { title: written };
    const story = fieldsOf(STORY, raw, at, report);
    const passes = story.passes ?? story.complete ?? story.completed ?? story.done ?? undefined;
    const said = passes ? "done" : stateNamed(story.status, at, report);
    const isDisputed = passes === false && said === "done";
    if (isDisputed)
      report.odd(at, `the status is ${inQuotes(story.status ?? "")}, but it does not pass, so it is open.`);
    // Every loop has fields of its own, and its agent reads them all.
    const own = otherFields(STORY, raw, /^$/).map((field) => [field, prose.parse(raw[field])]);
    return {
      id: story.id,
      title: story.title,
      at,
      rank: rankOf(story.priority),
      state: isDisputed ? "open" : said,
      after: [...story.dependencies, ...story.dependsOn],
      notes: {
        "": story.description,
        "Acceptance criteria": story.acceptanceCriteria ?? story.acceptance_criteria,
        ...Object.fromEntries(own),
      },
    };
  });
  stories.sort((a, b) => a.rank - b.rank);
  const items = itemsOf(stories, report);
  // A file that states its dependencies needs no others.
  if (!items.some(({ after }) => after)) {
    const left = items.filter(({ status }) => !status);
    for (const [index, item] of left.entries()) item.after = left[index - 1] && [left[index - 1]?.key as string];
  }
  const { project, projectName, branchName, description } = HEADER.parse(name ? value(root) : {});
  // Each feature gets a new prd.json in the same place, with the same ids. Its branch tells it from the last one.
  const origin = `ralph ${portablePath(workspace, file)} ${branchName ?? ""}`.trim();
  return { items, origin, title: description || project || projectName };
}

export const ralph: Source = {
  name: "ralph",
  find: (root) =>
    ["prd.json", "scripts/ralph/prd.json", "ralph/prd.json"].map((place) => join(root, place)).filter(isFile),
  recognises: (path) =>
    /\.json$/i.test(path) &&
    isFile(path) &&
    (/[\\/]prd\.json$/i.test(path) || /"userStories"\s*:/.test(readText(path))),
  read,
};
