import { lstatSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { count as counted } from "../../kernel/words.js";
import { errnoOf, LoopxError, unlessMissing } from "../../system/errors.js";
import { portablePath } from "../../system/project.js";
import { type InputOf, list, object, optional, page, pageSize, parse, text } from "../core/input.js";
import { isConnected, type Session } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { privateMatcher } from "./boundary.js";
import { type Finding, scanText } from "./scan.js";
import { changedTargets, namedTargets, type Targets } from "./targets.js";

const MAX_FILE_MIB = 16;
const MAX_PATHS = 100_000;

const checkInput = () => object({ paths: optional(list(text(), MAX_PATHS)), limit: pageSize() });
type CheckFilesInput = InputOf<typeof checkInput>;

export interface FilesChecked {
  source: Targets["source"];
  files_checked: number;
  findings: Finding[];
  remaining: number;
}

async function checkFile(session: Session, file: string, isPrivate: (path: string) => boolean): Promise<Finding[]> {
  const path = portablePath(session.cwd, file);
  const whole = (kind: Finding["kind"], message: string): Finding[] => [
    { path, line: null, kind, rule: null, message },
  ];
  try {
    const real = unlessMissing(() => realpathSync(file));
    if ([file, real ?? file].some((name) => isPrivate(portablePath(session.project.workspace, name))))
      return whole("private_file", "Under a goal's private boundary");
    // Git publishes where a link points, and an archive may publish what is there.
    const link = lstatSync(file).isSymbolicLink() ? await scanText(path, readlinkSync(file), session.env) : [];
    const stats = real === undefined ? undefined : statSync(real);
    if (!stats?.isFile()) return link;
    if (stats.size > MAX_FILE_MIB * 2 ** 20) return whole("unread", `Not read: it is larger than ${MAX_FILE_MIB} MiB`);
    // Binary files can hold secrets too. Dropping the NULs between letters lets the rules see into UTF-16.
    const content = readFileSync(file, "utf8").replace(/^\ufeff|\0(?=[^\0](?:\0|$))/g, "");
    return [...link, ...(await scanText(path, content.replace(/\r(?!\n)/g, "\n"), session.env))];
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return whole("unread", `Not read: ${errnoOf(error)}`);
  }
}

/** Rejects with `unsafe_to_publish` on any finding, so that a caller cannot overlook one. */
export async function checkFiles(session: Session, input: CheckFilesInput = {}): Promise<FilesChecked> {
  const { paths = [], limit } = parse(checkInput(), input);
  const board = isConnected(session) ? await lookAt(session, { need: { agents: [session.actor.id] } }) : undefined;
  const isPrivate = board ? privateMatcher(board.state) : (): boolean => false;
  const targets = paths.length > 0 ? namedTargets(session, paths) : await changedTargets(session, board);
  const files = [...new Set(targets.files)].sort();
  const found: Finding[][] = [];
  for (const file of files) found.push(await checkFile(session, file, isPrivate));
  const { shown, remaining } = page(found.flat(), limit);
  const result = { source: targets.source, files_checked: files.length, findings: shown, remaining };
  if (shown.length === 0) return result;
  const message = `${counted(shown.length + remaining, "finding")} to look at before publishing.`;
  throw new LoopxError("unsafe_to_publish", message, { details: result });
}
