// Lets `npm start` and `npm test` work on a fresh clone: installs when the lock file is newer than the install.
const { execSync } = require("node:child_process");
const { statSync } = require("node:fs");

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", { stdio: ["ignore", 2, 2] });
}
