import { createProject } from "../src/store/postgres/create.js";
import { Database } from "../src/store/postgres/database.js";

/** Creates an empty project on a scratch server, and gives the variables that select it. */
export async function emptyProject(url: string, name: string): Promise<Record<string, string>> {
  const database = new Database(url, {});
  await createProject(database, name, { id: "owner", person: true }).finally(() => database.close());
  return { LOOPX_STORE: url, LOOPX_STORE_PROJECT: name };
}
