import { issueFix } from "./issue-fix/workflow.js";
import { office } from "./office/workflow.js";
import { research } from "./research/workflow.js";
import type { Workflow } from "./workflow.js";

/** Every workflow, in the order in which the help and the list of presets show them. */
export const WORKFLOWS: readonly Workflow[] = [issueFix, research, office];
