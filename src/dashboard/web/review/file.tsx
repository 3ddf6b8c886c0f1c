// One changed file: its name, and its lines once they are unfolded and near the screen.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FileDiff } from "../../../operations/checkpoints/file-diffs.js";
import { whole } from "../../format.js";
import { asFailure, type Failure } from "../client.js";
import { Badge, Problem } from "../parts.js";

/** A file with more changed lines than this, or a longer patch, starts folded. */
const UNFOLDED = { lines: 300, chars: 30_000 };
/** About the height of a line, which keeps room for a file that is not drawn yet. */
const LINE_REM = 1.17;

const WHY_HIDDEN: Record<NonNullable<FileDiff["hidden"]>, string> = {
  private: "private",
  binary: "binary",
  too_large: "too large to show",
  no_checkpoint: "content not kept",
};

export const loadViewer = (): Promise<typeof import("./viewer.js")> => import("./viewer.js");

export function LineCounts({ files }: { files: FileDiff[] }): JSX.Element {
  const total = (side: "added" | "removed"): string => whole(files.reduce((sum, file) => sum + (file[side] ?? 0), 0));
  return (
    <span class="line-counts">
      <span class="good">+{total("added")}</span> <span class="bad">−{total("removed")}</span>
    </span>
  );
}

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
  const { path, kind, hidden, patch } = file;
  const lines = (file.added ?? 0) + (file.removed ?? 0);
  const isLarge = lines > UNFOLDED.lines || (patch?.length ?? 0) > UNFOLDED.chars;
  const [open, setOpen] = useState(!isLarge);
  const name = (
    <>
      <bdi class="path">{path}</bdi> {kind !== "changed" && <Badge>{kind}</Badge>}{" "}
    </>
  );
  if (patch === null || lines === 0)
    return (
      <p class="file file-head">
        {name}
        <span class="muted small">{hidden ? WHY_HIDDEN[hidden] : "no line changed"}</span>
      </p>
    );
  return (
    <details class="file" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="file-head">
        {name}
        {isLarge && <Badge>large</Badge>} <LineCounts files={[file]} />
      </summary>
      {open && <Lines patch={patch} lines={lines} />}
    </details>
  );
}
