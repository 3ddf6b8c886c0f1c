// Each todo's doubts and diff. The lines are drawn when the report is written, so reading them takes no script.
import { html } from "diff2html";
import type { VNode } from "preact";
import type { FileDiff } from "../../operations/checkpoints/file-diffs.js";
import { DIFF_LINES, type TodoChanges } from "../../operations/report/changes.js";
import { spelledOut } from "../../system/text.js";
import { changedLines, isLarge, LineCounts, Remarks, whyNoLines } from "../changed-files.js";
import { whole } from "../format.js";

/** The library escapes all of the patch's text. Its indented markup is closed up, and its own heading left out. */
const linesOf = (patch: string): string =>
  html(spelledOut(patch.replaceAll("\r\n", "\n")), {
    drawFileList: false,
    rawTemplates: { "line-by-line-file-diff": '<table class="d2h-diff-table">{{{diffs}}}</table>' },
  }).replace(/\n */g, "");

function File({ file, todo }: { file: FileDiff; todo: string }): VNode {
  const name = (
    <>
      <bdi class="path">{spelledOut(file.path)}</bdi> {file.kind !== "changed" && <small>{file.kind}</small>}{" "}
      <Remarks file={file} />
    </>
  );
  if (file.patch === null || changedLines(file) === 0)
    return (
      <p class="file file-head">
        {name}
        <small>
          ({whyNoLines(file)}
          {file.hidden === "too_large" && file.added !== null && (
            <>
              : <code>loopx diff {todo}</code>
            </>
          )}
          )
        </small>
      </p>
    );
  return (
    <details class="file" open={!isLarge(file)}>
      <summary class="file-head">
        {name}
        <LineCounts files={[file]} />
      </summary>
      <div dangerouslySetInnerHTML={{ __html: linesOf(file.patch) }} />
    </details>
  );
}

function Todo({ id, text, doubts, files, warnings }: TodoChanges): VNode {
  const groups = Object.entries({
    Code: files.filter((file) => !file.is_test),
    Tests: files.filter((file) => file.is_test),
  }).filter(([, group]) => group.length > 0);
  return (
    <article aria-label={`Changes of ${id}`}>
      <h3>
        <code>{id}</code> <bdi>{text}</bdi>
      </h3>
      {doubts.map(({ message }) => (
        <p key={message} class="doubt">
          <b>In doubt:</b> {message}
        </p>
      ))}
      {warnings.map((warning) => (
        <p key={warning}>Warning: {warning}</p>
      ))}
      {groups.map(([name, group]) => (
        <div key={name}>
          <h4>
            {name} <LineCounts files={group} />
          </h4>
          {group.map((file) => (
            <File key={file.path} file={file} todo={id} />
          ))}
        </div>
      ))}
    </article>
  );
}

export function Changes({ changes }: { changes: TodoChanges[] }): VNode {
  return (
    <div class="changes">
      <small>
        A report holds {whole(DIFF_LINES.report)} lines of diff, and {whole(DIFF_LINES.file)} of one file.{" "}
        <code>loopx diff ID</code> shows the rest.
      </small>
      {changes.map((todo) => (
        <Todo key={todo.id} {...todo} />
      ))}
    </div>
  );
}
