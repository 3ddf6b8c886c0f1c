import { isOn } from "../system/platform/platform.js";
import { isTerminal } from "./streams.js";

type Paint = (text: string) => string;

const NAMES = ["bold", "dim", "red", "green", "yellow", "cyan"] as const;
const unpainted: Paint = (text) => text;

/** Plain until `useColourOn` finds a reason for colour. */
export const style = Object.fromEntries(NAMES.map((name) => [name, unpainted])) as Record<
  (typeof NAMES)[number],
  Paint
>;

export async function useColourOn(fd: number): Promise<void> {
  const { FORCE_COLOR, NO_COLOR, TERM } = process.env;
  const wanted =
    FORCE_COLOR === undefined
      ? !NO_COLOR && (TERM ? TERM !== "dumb" : isOn("windows")) && (await isTerminal(fd))
      : !/^(0|false)$/.test(FORCE_COLOR);
  const chalk = wanted ? new (await import("chalk")).Chalk({ level: 1 }) : undefined;
  for (const name of NAMES) style[name] = chalk?.[name] ?? unpainted;
}
