// Every host, under the name that users type. The help, the accepted values and caller detection follow from this list.
export { acp } from "./acp/host.js";
export { claude } from "./claude/host.js";
export { codex } from "./codex/host.js";
export { copilot } from "./copilot/host.js";
export { cursor } from "./cursor/host.js";
export { gemini } from "./gemini/host.js";
export { opencode } from "./opencode/host.js";
