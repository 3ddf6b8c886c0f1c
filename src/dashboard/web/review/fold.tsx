import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

/** What is inside exists only while it is unfolded, so it reads nothing from the server until then. */
export function Fold({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {open && children}
    </details>
  );
}
