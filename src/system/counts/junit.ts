// JUnit XML. The test cases are counted, since tools disagree on what the totals in its attributes mean.
import { readFile } from "node:fs/promises";
import type { TestCount } from "../../kernel/model.js";
import { reportFiles } from "./report-files.js";
import { add, type Context, spoiled, type Tally, tally } from "./tally.js";

export async function countReports({ command, root }: Context, startedAt: number): Promise<Tally[]> {
  const reports = new Set<string>();
  // A report that was copied to a second place counts once.
  for (const path of reportFiles(command, root, startedAt)) {
    const text = await readFile(path, "utf8").catch(() => "");
    if (text.includes("<testsuite")) reports.add(text);
  }
  const tallies = await Promise.all([...reports].map(countReport));
  return tallies.filter((each) => each !== undefined);
}

/** Undefined for XML of another kind. A report that is cut off has a failure. */
async function countReport(xml: string): Promise<Tally | undefined> {
  const { default: sax } = await import("sax");
  const parser = sax.parser(true);
  const run = tally();
  let [top, depth, fault] = ["", 0, false];
  let open: { name?: string; outcome: keyof TestCount; isTest: boolean } | undefined;
  parser.onopentag = ({ name, attributes }) => {
    top ||= name;
    depth += 1;
    if (name === "testcase") open = { name: attributes.name?.toString(), outcome: "passed", isTest: true };
    // A test that is to do has a failure as well. Surefire's flakyFailure, for a retry that passed, is none.
    else if (name === "skipped" && open) open.outcome = "skipped";
    else if (name === "failure" || name === "error") {
      if (!open) fault = true;
      // pytest writes a second case for a test that failed and whose teardown failed too.
      else if (/^failed on teardown/.test(String(attributes.message)) && run.failedNames.at(-1) === open.name)
        open.isTest = false;
      else if (open.outcome === "passed") open.outcome = "failed";
    }
  };
  parser.onclosetag = (name) => {
    depth -= 1;
    if (name !== "testcase") return;
    if (open?.isTest) add(run, open.outcome, open.name);
    open = undefined;
  };
  parser.onerror = (error) => {
    throw error;
  };
  try {
    parser.write(xml).close();
  } catch {
    fault ||= depth > 0;
  }
  if (!/^testsuites?$/.test(top)) return undefined;
  return fault ? spoiled(run) : run;
}
