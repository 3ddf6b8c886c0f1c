import { captures, type Finding, type Reading } from "./reading.js";

interface Test extends Finding {
  failed: boolean;
}

/** Logs come before a test's verdict with -v and after it without, and parallel tests take turns. */
function failingTests(lines: string[]): Finding[] {
  const failing: Finding[] = [];
  const tests = new Map<string, Test>();
  let current: Test | undefined;
  const endPackage = (): void => {
    const failed = [...tests.values()].filter((test) => test.failed);
    // A test fails when its subtest does, which is one failure and not two.
    const parents = new Set(failed.map(({ name }) => name.slice(0, Math.max(0, name.lastIndexOf("/")))));
    const tops = new Set(failed.filter(({ name }) => name.includes("/")).map(({ name }) => name.split("/", 1)[0]));
    for (const test of failed) {
      if (test.detail.length > 0 || !(parents.has(test.name) || tops.has(test.name))) failing.push(test);
    }
    tests.clear();
    current = undefined;
  };
  for (const line of lines) {
    const [, verdict, name] = /^ *(?:--- (FAIL|PASS|SKIP):|=== (?:RUN|CONT|NAME|PAUSE)) +(\S+)/.exec(line) ?? [];
    if (name) {
      current = tests.get(name) ?? { name, detail: [], failed: false };
      current.failed ||= verdict === "FAIL";
      tests.set(name, current);
    } else if (/^(?:ok|FAIL)\s/.test(line)) endPackage();
    else if (/^(?:panic: |goroutine \d)/.test(line)) current = undefined;
    else if (/^\s/.test(line)) current?.detail.push(line.trim());
  }
  endPackage();
  return failing;
}

export function readGo(lines: string[]): Reading {
  const tests = failingTests(lines);
  const built = !lines.some((line) => /^FAIL\s.*\[(?:build|setup) failed\]$/.test(line));
  const ran = tests.length > 0 || lines.some((line) => line.startsWith("FAIL\t"));
  // Either of these stops a package before its remaining tests have run.
  const stops = [
    ...(built ? [] : captures(lines, /^(\S+\.go:\d+:.*)/)),
    ...(ran ? captures(lines, /^((?:panic|fatal error): .*)/) : []),
  ];
  return {
    findings: [...stops.map((name) => ({ name, detail: [] })), ...tests],
    count: built && stops.length === 0 ? tests.length : undefined,
  };
}
