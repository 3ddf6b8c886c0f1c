// A list in which nothing moves unless the reader moves it.
import { useRef, useState } from "preact/hooks";

interface Entry<T> {
  key: string;
  item: T;
  /** It has left the list, and keeps its place until it is dismissed. */
  gone: boolean;
}

interface Lasting<T> {
  entries: Entry<T>[];
  /** Removes an entry that is gone, or lets it leave as soon as it is. */
  dismiss(key: string): void;
}

/** New items come last. One that no longer `belongs` is dropped at once. */
export function useLasting<T>(
  items: T[],
  keyOf: (item: T) => string,
  belongs: (item: T) => boolean = () => true,
): Lasting<T> {
  const { known, dismissed } = useRef({ known: new Map<string, T>(), dismissed: new Set<string>() }).current;
  const [, redraw] = useState({});
  const current = new Map(items.map((item) => [keyOf(item), item]));
  for (const [key, item] of current) known.set(key, item);
  for (const [key, item] of known) {
    if (!belongs(item) || (!current.has(key) && dismissed.delete(key))) known.delete(key);
  }
  return {
    entries: [...known].map(([key, item]) => ({ key, item, gone: !current.has(key) })),
    dismiss(key) {
      dismissed.add(key);
      redraw({});
    },
  };
}
