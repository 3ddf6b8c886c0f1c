// What the page shows. It is kept in the page's own address, so that a link, a reload and Back all show the same.
import { useEffect, useMemo, useState } from "preact/hooks";
import { queryOf, type Scope } from "./client.js";

export interface Place extends Scope {
  /** The todo that is open. */
  todo?: string;
  /** The goal whose work is being gone through, todo by todo. */
  review?: string;
}

interface Navigation {
  place: Place;
  /** The project and goal alone. It stays the same object while they stay the same. */
  scope: Scope;
  /** Shows another place, as one step that Back takes back. */
  go(place: Place): void;
}

function placeInAddress(): Place {
  const query = new URLSearchParams(location.search);
  const read = (name: keyof Place): string | undefined => query.get(name) || undefined;
  return { project: read("project"), goal: read("goal"), todo: read("todo"), review: read("review") };
}

/** The address of a place. It keeps the fragment, which holds the secret. */
export function linkTo(place: Place): string {
  const url = new URL(location.href);
  url.search = String(queryOf(place));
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
    const link = linkTo(next);
    if (link !== linkTo(placeInAddress())) history.pushState(null, "", link);
    setPlace(placeInAddress());
  }
  return { place, scope, go };
}
