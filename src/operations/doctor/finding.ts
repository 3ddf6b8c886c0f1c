export interface Finding {
  name: string;
  status: "ok" | "warn" | "fail";
  message: string;
  hint: string | null;
}

export function finding(name: string, status: Finding["status"], message: string, hint?: string | null): Finding {
  return { name, status, message, hint: hint ?? null };
}
