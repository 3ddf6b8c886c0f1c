// Makes replies whole, and checks them, by GitHub's published schema.
import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";

const { responses, definitions } = JSON.parse(
  readFileSync(new URL("../../fixtures/github/schema.json", import.meta.url), "utf8"),
);
const ajv = new Ajv({ strict: false, inlineRefs: false, code: { optimize: false } });
addFormats(ajv);
ajv.addFormat("repo.nwo", true);
ajv.addSchema({ definitions, replies: Object.values(responses), error: definitions["basic-error"] }, "github");

const TEXT = { "date-time": "2024-01-01T00:00:00Z", uri: "https://example.com/", email: "test@example.com" };
const EMPTY = { integer: 1, number: 1, boolean: false };

/** Adds the required fields that a test does not care about. What was given stays as it is. */
function fill(schema, given) {
  if (given === null || !schema) return given;
  if (schema.$ref) return fill(definitions[schema.$ref.split("/").pop()], given);
  const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (choices) return fill(given === undefined ? choices[0] : choices.find(({ type }) => type !== "null"), given);
  if (schema.type === "array") return (given ?? []).map((item) => fill(schema.items, item));
  if (schema.type === "object" || schema.properties) {
    const keys = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
    return Object.fromEntries([...keys].map((key) => [key, fill(schema.properties?.[key], given?.[key])]));
  }
  if (given !== undefined) return given;
  return schema.enum?.[0] ?? (schema.type === "string" ? (TEXT[schema.format] ?? "x") : (EMPTY[schema.type] ?? null));
}

/** Throws unless the reply fits. An error that the operation does not list has GitHub's general shape. "[]" marks a list of such replies. */
export function conforming(operation: string, status: number, given: unknown) {
  if (operation.endsWith("[]"))
    return (given as unknown[]).map((each) => conforming(operation.slice(0, -2), status, each));
  const key = `${operation} ${status}`;
  const index = Object.keys(responses).indexOf(key);
  if (index < 0 && status < 400) throw new Error(`GitHub's schema has no reply "${key}".`);
  const body = fill(responses[key], given);
  if (!ajv.validate(index < 0 ? "github#/error" : `github#/replies/${index}`, body))
    throw new Error(`${key}: ${ajv.errorsText()}`);
  return body;
}
