// What floats over the page: what the last action did, and that the page is stale.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Acted } from "../api.js";

const NOTICE_MS = 4000;

export interface Notice extends Acted {
  done: string;
}

/** A notice disappears by itself, unless it holds a warning. */
export function Announcement({ notice, onEnd }: { notice?: Notice; onEnd(): void }): JSX.Element {
  useEffect(() => {
    if (notice?.warnings.length !== 0) return;
    const timer = setTimeout(onEnd, NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div role="status">
      {notice && (
        <div class={notice.warnings.length > 0 ? "notice warns stack" : "notice"}>
          <p>{notice.done}</p>
          {notice.warnings.map((warning) => (
            <p key={warning}>Warning: {warning}</p>
          ))}
          {notice.warnings.length > 0 && (
            <button type="button" onClick={onEnd}>
              Dismiss
            </button>
          )}
        </div>
      )}
    </div>
  );
}

export function Stale(): JSX.Element {
  return (
    <p class="notice warns stale" role="alert">
      This page is out of touch with its server, so what it shows may be stale. What you have typed is kept.
    </p>
  );
}
