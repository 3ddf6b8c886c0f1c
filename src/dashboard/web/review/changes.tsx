import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { count } from "../../../kernel/words.js";
import type { FileDiff } from "../../../operations/checkpoints/file-diffs.js";
import type { ChangedFiles } from "../../api.js";
import { LineCounts } from "../../changed-files.js";
import { address } from "../client.js";
import { useLoaded } from "../live.js";
import { usePage } from "../page.js";
import { Problem } from "../parts.js";
import { File, loadViewer } from "./file.js";

function Group({ name, files }: { name: string; files: FileDiff[] }): JSX.Element | null {
  if (files.length === 0) return null;
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for a form's controls
    <div role="group" aria-label={name} class="stack">
      <p class="row">
        <strong>{name}</strong>
        <span class="muted small">{count(files.length, "file")}</span>
        <LineCounts files={files} />
      </p>
      {files.map((file) => (
        <File key={file.path} file={file} />
      ))}
    </div>
  );
}

/** What a todo or a goal changed. With `testsFirst`, the tests lead, because a doubt points at them. */
export function Changes({ id, testsFirst }: { id: string; testsFirst?: boolean }): JSX.Element {
  const { scope, tick } = usePage();
  const { data, failure } = useLoaded<ChangedFiles>(address("diff", { project: scope.project, id }), tick);
  // The viewer loads while the server works out the diff. A file that needs it reports any failure.
  useEffect(() => void loadViewer().catch(() => {}), []);
  if (!data) return failure ? <Problem failure={failure} /> : <p class="muted">Loading…</p>;
  const groups = [
    <Group key="code" name="Code" files={data.files.filter((file) => !file.is_test)} />,
    <Group key="tests" name="Tests" files={data.files.filter((file) => file.is_test)} />,
  ];
  return (
    <div class="changes stack">
      <Problem failure={failure} />
      {data.warnings.map((warning) => (
        <p key={warning} class="reasons">
          Warning: {warning}
        </p>
      ))}
      {data.files.length === 0 && <p class="muted">No file is changed.</p>}
      {testsFirst ? groups.reverse() : groups}
    </div>
  );
}
