import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Announcement, type Notice } from "../notice.js";
import { PageContext, usePage } from "../page.js";

/** The inside of a dialog that is wide enough for a diff. It stays open after an action and covers the page, so it shows its own notices. */
export function Roomy({ children }: { children: ComponentChildren }): JSX.Element {
  const page = usePage();
  const [notice, announce] = useState<Notice>();
  return (
    <PageContext.Provider value={{ ...page, announce }}>
      <div class="roomy stack">
        {children}
        <Announcement notice={notice} onEnd={() => announce(undefined)} />
      </div>
    </PageContext.Provider>
  );
}
