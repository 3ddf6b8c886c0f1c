// What commands print. Under GitHub Actions none of it can pass for a workflow command.
import type { Session } from "../operations/core/session.js";
import type { Packet } from "../operations/views/packet.js";
import { STDERR, STDOUT, write } from "../terminal/streams.js";
import { defusedJson, defuser, underGitHub } from "./github-markers.js";

const filters = { [STDOUT]: defuser(), [STDERR]: defuser() };

export function print(fd: typeof STDOUT | typeof STDERR, text: string): void {
  write(fd, underGitHub(process.env) ? filters[fd](text) : text);
}

export function printJson(value: object): void {
  const json = JSON.stringify(value);
  write(STDOUT, `${underGitHub(process.env) ? defusedJson(json) : json}\n`);
}

/** Passes a decision on to the CI job that asked for it, if one did. */
export async function published<T extends Packet>(session: Session, packet: T): Promise<T> {
  if (underGitHub(session.env) && !session.dryRun) (await import("./github.js")).publishDecision(session, packet);
  return packet;
}
