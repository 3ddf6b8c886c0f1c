// Preloaded into the binary for the state fixtures: a clock that stands still, and nobody's own names.
const os = require("node:os");

const user = { username: "user", uid: -1, gid: -1, shell: null, homedir: os.homedir() };
os.userInfo = () => user;
os.hostname = () => "machine";
Date.now = () => Date.parse(process.env.TEST_NOW);
