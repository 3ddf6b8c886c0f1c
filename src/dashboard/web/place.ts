// What the page shows. It is kept in the page's own address, so that a link, a reload and Back all show the same.
import { useEffect, useMemo, useState } from "preact/hooks";
import { queryOf, type Scope } from "./client.js";

export interface Place extends Scope {
  /** The todo that is open. */
  todo?: string;
  /** The goal whose work is being gone through, todo by todo. */
  review?: string;
  /** The words that the board is searched for, and the kind of todo that it is narrowed to. */
  q?: string;
  show?: string;
}

interface Navigation {
  place: Place;
  /** The project and goal alone. It stays the same object while they stay the same. */
  scope: Scope;
  /** Shows another place, as one step that Back takes back. Typing a search is one step, not one for each letter. */
  go(place: Place): void;
}

const PARTS = ["project", "goal", "todo", "review", "q", "show"] satisfies (keyof Place)[];

function placeInAddress(): Place {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries(PARTS.map((name) => [name, query.get(name) || undefined]));
}

/** The address of a place. It keeps the fragment, which holds the secret. */
export function linkTo(place: Place): string {
  const url = new URL(location.href);
  url.search = String(queryOf(Object.fromEntries(PARTS.map((name) => [name, place[name]]))));
  return url.href;
}

export function usePlace(): Navigation {
  const [place, setPlace] = useState(placeInAddress);
  useEffect(() => {
    const follow = (): void => setPlace(placeInAddress());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  const scope = useMemo(() => ({ project: place.project, goal: place.goal }), [place.project, place.goal]);
  function go(next: Place): void {
    const now = placeInAddress();
    const isSameStep = linkTo({ ...next, q: next.q && now.q ? now.q : next.q }) === linkTo(now);
    history[isSameStep ? "replaceState" : "pushState"](null, "", linkTo(next));
    setPlace(placeInAddress());
  }
  return { place, scope, go };
}
