// The build makes this a bundle of its own, so only a project on PostgreSQL loads it.
import type { Client as PgClient } from "pg";
// @ts-expect-error The package's types cover only its main file, which also loads a pool and a native driver.
import Bare from "pg/lib/client.js";

export const Client: typeof PgClient = Bare;
export { parse } from "pg-connection-string";
