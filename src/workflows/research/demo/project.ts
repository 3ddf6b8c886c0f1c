// The demo's repository: a slow exact search, its evaluator, and the scripts that stand in for agents.

const SEARCH = `// The indices of the k points that are nearest to the query, nearest first.
exports.nearest = (points, query, k) =>
  points
    .map((point, index) => ({ index, distance: Math.hypot(...point.map((x, i) => x - query[i])) }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, k)
    .map(({ index }) => index);
`;

const EVALUATOR = `// Times knn.js, and checks its answers against a search of its own.
const { nearest } = require("../knn.js");

const [POINTS, DIMENSIONS, QUERIES, PASSES, K] = [3000, 16, 12, 4, 10];
let seed = { dev: 1, holdout: 987654321 }[process.argv[2]];
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const vectors = (n) => Array.from({ length: n }, () => Array.from({ length: DIMENSIONS }, random));
const points = vectors(POINTS);

function truth(query) {
  const distances = points.map((point) => point.reduce((sum, x, i) => sum + (x - query[i]) ** 2, 0));
  return Array.from(Float64Array.from(distances).sort().slice(0, K), (distance) => distances.indexOf(distance));
}

// The fastest pass is the one that the machine disturbed least. Each has new queries, so a cache gains nothing.
let [ms, right] = [Infinity, 0];
for (let pass = 0; pass < PASSES; pass++) {
  const queries = vectors(QUERIES);
  const expected = queries.map(truth);
  const start = performance.now();
  const answers = queries.map((query) => nearest(points, query, K));
  ms = Math.min(ms, performance.now() - start);
  right += answers.filter((answer, i) => String(answer) === String(expected[i])).length;
}
console.log(JSON.stringify({ ms, exact: right / (QUERIES * PASSES) }));
`;

const SAMPLED = `// Look at every fourth point only
exports.nearest = (points, query, k) => {
  const seen = [];
  for (let index = 0; index < points.length; index += 4)
    seen.push({ index, distance: Math.hypot(...points[index].map((x, i) => x - query[i])) });
  return seen.sort((a, b) => a.distance - b.distance).slice(0, k).map(({ index }) => index);
};
`;

const BOUNDED = `// Keep the best k instead of sorting all, and leave a point once it is too far
exports.nearest = (points, query, k) => {
  const best = [];
  let bound = Infinity;
  for (let index = 0; index < points.length; index++) {
    const point = points[index];
    let squared = 0;
    for (let i = 0; i < query.length && squared < bound; i++) {
      const gap = point[i] - query[i];
      squared += gap * gap;
    }
    if (squared >= bound) continue;
    let place = best.length;
    while (place > 0 && best[place - 1].squared > squared) place--;
    best.splice(place, 0, { index, squared });
    if (best.length > k) best.pop();
    if (best.length === k) bound = best[k - 1].squared;
  }
  return best.map(({ index }) => index);
};
`;

const AGENT = `// Stands in for an agent for one turn. A candidate's first line is its hypothesis.
const { execFileSync } = require("node:child_process");
const { readdirSync, readFileSync, writeFileSync } = require("node:fs");

const prompt = readFileSync(0, "utf8");
const research = (...args) => execFileSync(process.execPath, [process.env.LOOPX_BIN, "research", ...args], { stdio: "inherit" });
const candidates = () =>
  readdirSync("candidates").sort().map((file) => {
    const code = readFileSync("candidates/" + file, "utf8");
    return { code, idea: code.split("\\n")[0].slice(3) };
  });

const roles = {
  // The prompt tells of what was tried before.
  proposer: () => research("propose", candidates().find(({ idea }) => !prompt.includes(idea)).idea),
  executor() {
    writeFileSync("knn.js", candidates().find(({ idea }) => prompt.includes("The hypothesis: " + idea)).code);
    research("record");
  },
  evaluator: () => research("promote"),
};
roles[process.env.LOOPX_AGENT]();
`;

export const KNN_PROJECT: Record<string, string> = {
  "package.json": '{ "type": "commonjs" }\n',
  "knn.js": SEARCH,
  "bench/evaluate.js": EVALUATOR,
  "agent.js": AGENT,
};

/** Left out when a real agent proposes, so that it cannot copy them. */
export const CANDIDATES: Record<string, string> = {
  "candidates/1-sampled.js": SAMPLED,
  "candidates/2-bounded.js": BOUNDED,
};
