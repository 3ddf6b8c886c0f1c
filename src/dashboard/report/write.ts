import { readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { object, parse, text } from "../../operations/core/input.js";
import type { Session } from "../../operations/core/session.js";
import { chartedReport } from "../../operations/report/charted.js";
import type { Report, ReportInput } from "../../operations/report/report.js";
import { refuseInSandbox } from "../../operations/sandbox/callers-files.js";
import { unlessMissing, usageError } from "../../system/errors.js";
import { htmlOf, OPENING } from "./document.js";

function destination(session: Session, html: string): string {
  const name = parse(object({ html: text() }), { html }).html;
  if (name === "-") throw usageError("--html needs a file's name, such as ../report.html.");
  refuseInSandbox(session, "--html", '"loopx report" prints the same report as Markdown.');
  const file = resolve(session.cwd, name);
  const folder = unlessMissing(() => realpathSync(dirname(file) + sep));
  if (!folder) throw usageError(`There is no folder "${dirname(file)}".`);
  if ((folder + sep).startsWith(session.project.stateDir + sep))
    throw usageError(`${session.project.stateDir} holds the project's state. Name a file elsewhere.`);
  const there = statSync(file, { throwIfNoEntry: false });
  if (there && !(there.isFile() && (there.size === 0 || readFileSync(file).indexOf(OPENING) === 0)))
    throw usageError(`${file} exists and is not a loopx report, so it was left alone. Name another file.`);
  return file;
}

export async function writeHtmlReport(
  session: Session,
  html: string,
  input: ReportInput,
): Promise<Report & { file: string }> {
  const file = destination(session, html);
  const charted = await chartedReport(session, input);
  writeFileSync(file, htmlOf(charted));
  return { ...charted.report, file };
}
