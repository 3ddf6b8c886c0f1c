import { afterAll } from "vitest";
import { type PostgresServer, type ServerOptions, startPostgres } from "../../scripts/postgres-server.js";

export { type PostgresServer, type ServerOptions, startPostgres };

/** A server for one test file, gone after its last test: `const server = await scratchServer();` at the top. */
export async function scratchServer(options?: ServerOptions): Promise<PostgresServer> {
  const server = await startPostgres(options);
  afterAll(() => server.stop());
  return server;
}
