// The tests inside a Rust source file.

const TEST_ATTRIBUTE = /^#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest)\b)/;

/** Comments and literals, whose brackets do not count, and then the marks that open or end an item. */
const TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']{0,8})'|#!?\[|[{}[\]();]/g;

/** A file's items that exist only for tests, each with its attributes, and the rest. Only the outermost items are looked at. */
export function partRust(source: string): { tests: string[]; rest: string } {
  const parts = { tests: [] as string[], rest: "" };
  let [start, depth, isTest] = [0, 0, false];
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (depth === 0 && token === "#[") isTest ||= TEST_ATTRIBUTE.test(source.slice(index, index + 80));
    if (/^(#!?\[|[{[(])$/.test(token)) depth += 1;
    else if (/^[}\])]$/.test(token)) depth -= 1;
    if (depth !== 0 || !(token === ";" || (token === "}" && source[index + 1] !== ";"))) continue;
    const item = source.slice(start, index + 1);
    // What stands before the first attribute may belong to the file.
    const own = isTest ? item.search(/^\s*(\/\/\/|#\[)/m) : item.length;
    parts.rest += item.slice(0, Math.max(0, own));
    if (isTest) parts.tests.push(item.slice(Math.max(0, own)).trim());
    [start, isTest] = [index + 1, false];
  }
  return { tests: parts.tests, rest: parts.rest + source.slice(start) };
}
