import { withoutFrames } from "./noise.js";
import { captures, type Finding, type Reading, sections, total } from "./reading.js";

/** "where 5 = add(2, 3)" and its like spell out the source code, which a rewrite changes. */
function explanation(body: string[]): string[] {
  const marked = captures(body, /^E (.*)/).filter((line) => !/^ *\+ +(?:where|and) /.test(line));
  return withoutFrames(marked.length > 0 ? marked : body);
}

export function readPytest(lines: string[]): Reading {
  const report = sections(lines, /^=+ (?:FAILURES|ERRORS) =+$/, /^=+ .* =+$/).flatMap(({ body }) => body);
  const traced: Finding[] = sections(report, /^_+ ([^_ ].*|_\S.*) _+$/, /^-+ (?:Captured|generated|coverage)/).map(
    ({ head, body }) => ({ name: head[1] as string, detail: explanation(body) }),
  );
  // With --tb=no or --tb=line, the short summary is all there is.
  const listed = captures(lines, /^(?:FAILED|ERROR) ([^\s:]+\.py\b.*)/).map((name) => ({ name, detail: [] }));
  const findings = traced.length > 0 ? traced : listed;
  if (lines.some((line) => /^!+ (?:Interrupted|stopping after)|^_+ ERROR collecting/.test(line))) return { findings };
  const tallies = captures(lines, /^(?:=+ )?(\d+ \w+(?:, \d+ \w+)*) in [\d.]+s/).flatMap((line) => line.split(", "));
  return { findings, count: total(tallies, /^(\d+) (?:failed|errors?)$/) };
}
