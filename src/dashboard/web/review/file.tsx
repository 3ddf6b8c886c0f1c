// One changed file: its name, and its lines once they are unfolded and near the screen.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FileDiff } from "../../../operations/checkpoints/file-diffs.js";
import { changedLines, isLarge, LineCounts, Remarks, whyNoLines } from "../../changed-files.js";
import { asFailure, type Failure } from "../client.js";
import { Badge, Problem } from "../parts.js";

/** About the height of a line, which keeps room for a file that is not drawn yet. */
const LINE_REM = 1.17;

export const loadViewer = (): Promise<typeof import("./viewer.js")> => import("./viewer.js");

function Lines({ patch, lines }: { patch: string; lines: number }): JSX.Element {
  const target = useRef<HTMLDivElement>(null);
  const [failure, setFailure] = useState<Failure>();
  useEffect(() => {
    const element = target.current as HTMLElement;
    const watcher = new IntersectionObserver(
      (entries) => {
        if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
        watcher.disconnect();
        loadViewer().then(
          ({ draw }) => draw(element, patch),
          (error) => setFailure(asFailure(error)),
        );
      },
      { root: element.closest("dialog"), rootMargin: "50%" },
    );
    watcher.observe(element);
    return () => watcher.disconnect();
  }, [patch]);
  if (failure) return <Problem failure={failure} />;
  return <div ref={target} class="lines" style={{ "--room": `${lines * LINE_REM}rem` }} />;
}

export function File({ file }: { file: FileDiff }): JSX.Element {
  const { path, kind, patch } = file;
  const lines = changedLines(file);
  const [open, setOpen] = useState(!isLarge(file));
  const name = (
    <>
      <bdi class="path">{path}</bdi> {kind !== "changed" && <Badge>{kind}</Badge>} <Remarks file={file} />
    </>
  );
  if (patch === null || lines === 0)
    return (
      <p class="file file-head">
        {name}
        <span class="muted small">{whyNoLines(file)}</span>
      </p>
    );
  return (
    <details class="file" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="file-head">
        {name}
        {isLarge(file) && <Badge>large</Badge>} <LineCounts files={[file]} />
      </summary>
      {open && <Lines patch={patch} lines={lines} />}
    </details>
  );
}
