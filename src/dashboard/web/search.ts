// Searching all of a project's todos as the reader types.
import { useEffect, useState } from "preact/hooks";
import type { Found } from "../api.js";
import { address, type Failure } from "./client.js";
import { useLoaded } from "./live.js";
import { usePage } from "./page.js";

/** A search reads every todo, so it waits for a pause in the typing. */
const PAUSE_MS = 200;

interface Query {
  q?: string;
  show?: string;
  limit?: number;
}

/** `found` is the answer to an earlier query for as long as `behind` is set. An empty query finds nothing. */
export function useSearch(query: Query): { found?: Found; behind: boolean; failure?: Failure } {
  const { scope, tick } = usePage();
  const wanted = query.q?.trim() || query.show ? address("search", { ...scope, ...query }) : undefined;
  const [asked, setAsked] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setAsked(wanted), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
  const { data, failure } = useLoaded<Found>(asked, tick);
  if (wanted === undefined) return { behind: false };
  const behind = data?.q !== (query.q ?? "") || data.show !== (query.show ?? "");
  return { found: data, behind, failure };
}
