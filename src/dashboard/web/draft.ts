// What the reader has typed and not sent. The browser keeps it, so it outlasts a reload and the server.
import { useState } from "preact/hooks";
import { usePage } from "./page.js";

/** A browser may refuse its storage, or have filled it. The draft then lasts as long as the page. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** `name` tells it from the project's other drafts, and stays the same while it is mounted. Setting nothing discards it. */
export function useDraft<T>(name: string): [draft: T | undefined, setDraft: (draft?: T) => void] {
  const key = JSON.stringify([usePage().project, name]);
  const [draft, setDraft] = useState<T | undefined>(() =>
    withStorage((storage) => JSON.parse(storage.getItem(key) ?? "null") ?? undefined),
  );
  function keep(next?: T): void {
    setDraft(next);
    withStorage((storage) => (next ? storage.setItem(key, JSON.stringify(next)) : storage.removeItem(key)));
  }
  return [draft, keep];
}
