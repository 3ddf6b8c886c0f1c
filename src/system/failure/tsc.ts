import { type Reading, sections } from "./reading.js";

const DIAGNOSTIC = /^(?:\S.*(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS(\d+): /;

/** Errors of syntax (1xxx, 17xxx) and of set-up (5xxx, 6053, 18003) stop tsc before it checks any type. */
const STOPS_EARLY = /^(?:1\d{3}|17\d{3}|5\d{3}|6053|18003)$/;

export function readTsc(lines: string[]): Reading {
  const errors = sections(lines, DIAGNOSTIC, /^(?! {2})/);
  return {
    findings: errors.map(({ head, body }) => ({ name: head.input, detail: body })),
    count: errors.some(({ head }) => STOPS_EARLY.test(head[1] as string)) ? undefined : errors.length,
  };
}
