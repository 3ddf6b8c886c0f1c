// A host is a program in which an agent works. Its descriptor holds all that loopx knows about it.
// Every command loads every descriptor to detect its caller, so a descriptor is plain data, and its
// larger parts are functions that import them.

import type { Environment } from "../system/caller.js";
import type { Home } from "../system/sandbox/stand-in.js";
import type { Client, Speaker } from "./client.js";
import type { HookProtocol } from "./hooks/protocol.js";
import type { Layout } from "./install/layout.js";

/** How loopx tells that a caller is an agent of this host. */
export interface HostIdentity {
  /** The environment variables that the host sets for its agent's commands. Any one of them shows the host. */
  variables: string[];
  /** Those of `variables` that hold the id of the host's session, the preferred one first. */
  sessionVariables?: string[];
  /** Those of `variables` that describe a sandbox. A child process keeps them, because it is in the sandbox too. */
  sandboxVariables?: string[];
  /** When the variables of several hosts are set, the host with the highest precedence is the caller. The default is 0. */
  precedence?: number;
  /** The end of a session id that differs between sessions, and so goes into the agent's id. The default is "start". */
  distinctEnd?: "start" | "end";
  /** The key in an MCP call's `_meta` under which the host sends its session id. */
  mcpSessionKey?: string;
  /** Matches the name that the host gives as an MCP client. */
  mcpClientName?: RegExp;
}

export interface Host {
  /** The host's name in a sentence. */
  title: string;
  /** The executable that the runner looks for on PATH. Without one, the user names it after "--". */
  program?: string;
  /** How to install it. */
  install: string;
  /** Whether the client says what a turn cost. A cost limit cannot stop a host that does not. */
  reportsCost: boolean;
  /** The signal on which its client still prints its figures before it ends, if that is not SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** Its client takes a list of commands, and denies the rest. */
  heldToList?: boolean;
  /** A sentence, without its full stop, that tells a person how to give the host credentials. */
  signIn: string;
  /** The flags that follow `loopx run --host NAME` in the help's example. Without them the help has no example. */
  exampleFlags?: string[];
  /** Matches an `--allow` value that names one of the host's tools instead of a command. */
  toolRule?: RegExp;
  /** Matches the host's own way to allow a command. The first group is the command; without it, any is allowed. */
  shellRule?: RegExp;
  /** The files and folders of a project from which it runs programs unasked, as hooks and MCP servers. */
  projectSettings?: string[];
  identity?: HostIdentity;
  loadClient(): Promise<Client | Speaker>;
  /** Where it keeps its settings and its sign-in, for a given environment. Absent for a host that keeps none. */
  loadHome?(): Promise<(env: Environment) => Home>;
  /** Absent for a host that never calls `loopx hook`. */
  loadHooks?(): Promise<HookProtocol>;
  /** Absent for a host that `loopx install` does not support. */
  loadLayout?(): Promise<Layout>;
}
