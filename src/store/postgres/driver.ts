// The build makes this a bundle of its own, so only a project on PostgreSQL loads it.
export { Client } from "pg";
export { parse } from "pg-connection-string";
