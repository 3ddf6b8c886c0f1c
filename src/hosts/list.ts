// Every host, under the name that users type. The help, the accepted values and caller detection follow from this list.
export { claude } from "./claude/host.js";
export { codex } from "./codex/host.js";
export { cursor } from "./cursor/host.js";
