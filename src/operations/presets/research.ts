import type { Preset } from "./patterns.js";

export const presets: Preset[] = [];
