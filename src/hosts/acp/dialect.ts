import type { Environment } from "../../system/caller.js";

/** A way outside the protocol to learn what a session has spent. */
export interface Gauge {
  /** What the program has to be started with. */
  args: string[];
  env: Environment;
  read(sessionId: string): Promise<{ tokens?: number; costUsd?: number }>;
}

/** What the protocol leaves to each agent. */
export interface Dialect {
  /** The arguments that make its program speak the protocol. */
  args?: string[];
  /** The flag that names a model. Without one, the model is chosen through the protocol. */
  modelFlag?: string;
  /** The variables that make it ask before it acts. */
  toAsk?: Environment;
  /** It gives the size of its context once for each request to the model, so the sizes add up to the tokens spent. */
  sizesEachRequest?: boolean;
  gauge?(): Promise<Gauge>;
  /** It ends its work when a permission is denied, and has to be told to go on. */
  stopsAtDenial?: boolean;
  /** Matches a message that is the program's own, and not the agent's. */
  notice?: RegExp;
  /** Matches a thought that is the program's notice of a retry. The first group is the error. */
  retry?: RegExp;
  /** It ends in good order after an error, which is then its last message. The first group is the error. */
  errorInText?: RegExp;
}
