// How a sealed store names the place that its project went to. An address never holds a password.
import { LoopxError } from "../system/errors.js";
import { shellWord } from "../system/text.js";
import { DEFAULT_PROJECT, type Remote, withoutPassword } from "./postgres/remote.js";

/** A store's URL cannot hold "#", so the first one begins the project's name. */
export function addressOf({ url, project }: Remote): string {
  return `${withoutPassword(url)}#${project}`;
}

export function describeRemote({ url, project }: Remote): string {
  return `the project "${project}" in ${withoutPassword(url)}`;
}

export function connectLine({ url, project }: Remote, command = "connect --store"): string {
  return `loopx ${command} ${shellWord(withoutPassword(url))} --store-project ${shellWord(project)}`;
}

/** `address` is a database's, or a machine and a folder. */
export function storeMoved(address: string): LoopxError {
  const [, url, project = DEFAULT_PROJECT] = /^(postgres(?:ql)?:\/\/[^#]*)(?:#(.*))?$/.exec(address) ?? [];
  const hint = url && connectLine({ url, project });
  const message = url
    ? `This project was moved to ${describeRemote({ url, project })}. Nothing was changed here. Run "${hint}", and change LOOPX_STORE if it is set.`
    : `This project was moved to files, in ${address}. Nothing was changed here. Work there, without LOOPX_STORE, or have a person run "loopx store move URL" there to share it again.`;
  return new LoopxError("store_moved", message, { hint, details: { moved_to: address } });
}
