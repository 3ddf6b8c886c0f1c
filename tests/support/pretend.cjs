// Preloaded into the binary: another system's name, or another hostname.
const os = require("node:os");

const { TEST_PLATFORM, TEST_HOSTNAME } = process.env;

if (TEST_PLATFORM) Object.defineProperty(process, "platform", { value: TEST_PLATFORM });
if (TEST_HOSTNAME) os.hostname = () => TEST_HOSTNAME;
