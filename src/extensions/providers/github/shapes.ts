// The parts of GitHub's replies that are read. A deleted account's `user` is null.

export interface Comment {
  user: { login: string; type: string } | null;
  body?: string | null;
}

export interface Pull {
  number: number;
  html_url: string;
  state: "open" | "closed";
  body: string | null;
  merged_at: string | null;
  mergeable?: boolean | null;
  mergeable_state?: string;
  draft?: boolean;
  head: { ref: string; sha: string };
  base: { ref: string };
}

export const authorOf = ({ user }: Comment): string => user?.login ?? "ghost";
